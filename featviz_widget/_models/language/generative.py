"""A generative model as a classifier: the logits of some answers' first tokens, after the prompt's last.

Those logits are linear in the last hidden state, with the answers' rows of the output layer as weights.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from ..._arrays import Array, listed
from ..._data.labels import RawLabels
from ..._data.parsed import ParsedX
from ..._data.table import Table
from ..._data.tensors import libraries, to_array
from ..._data.texts import Text, Tokens, tokenized
from ..._errors import InputError
from ..family import Adapter, Branch, ModelArguments
from ..model_output import ModelOutput
from ..network import Activation
from ..networks import NetworkFamily
from ..torch_models import TorchNetwork


class AnswerNetwork(TorchNetwork):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.tokenizer: Any = None
        self.token_ids: list[int] = []  # of the answers
        self.shares: dict[int, float] = {}  # of the probability that the answers held, by a hash of the prompt
        self._head = self.model.get_output_embeddings()
        reader = self.model.get_encoder() if self._config.is_encoder_decoder else self.model
        self._embedding = reader.get_input_embeddings()

    def _call(self, inputs: Any) -> Any:
        logits = self._next_logits(inputs)
        shares = logits.detach().float().softmax(dim=-1)[:, self.token_ids].sum(dim=-1)
        for ids, mask, share in zip(inputs["input_ids"], _mask(inputs), shares.tolist(), strict=True):
            self.shares[hash(tuple(ids[mask].tolist()))] = share
        return {"logits": logits[:, self.token_ids]}

    def _next_logits(self, inputs: Any) -> Any:
        """Of every token. The output layer runs on the last position alone. All that follows it is the model's."""
        inputs = self._taken(inputs) | {"use_cache": False}
        last = _mask(inputs).cumsum(dim=1).argmax(dim=1)
        if self._config.is_encoder_decoder:
            inputs["decoder_input_ids"] = last.new_tensor(self._decoder_start()).expand(len(last), -1)
            last = torch.full_like(last, inputs["decoder_input_ids"].shape[1] - 1)
        rows = torch.arange(len(last), device=last.device)
        with ExitStack() as hooks:
            if type(self._head) is torch.nn.Linear:
                hooks.enter_context(self._head.register_forward_pre_hook(lambda _, given: given[0][rows, last, None]))
                hooks.enter_context(self._head.register_forward_hook(self._with_answers_apart))
            logits = self.model(**inputs)["logits"]
        return logits[:, 0] if logits.shape[1] == 1 else logits[rows, last]

    def _with_answers_apart(self, head: Any, given: Any, logits: Any) -> Any:
        """The answers' logits get a linear map of their own, which is then found and verified as any head is."""
        ids = torch.tensor(self.token_ids, device=logits.device)
        own = torch.nn.functional.linear(given[0], head.weight[ids], None if head.bias is None else head.bias[ids])
        return logits.index_copy(-1, ids, own)

    def _decoder_start(self) -> list[int]:
        """The tokens that `generate` would put first."""
        config = self.model.generation_config
        start = (
            self._config.decoder_start_token_id
            if config.decoder_start_token_id is None
            else config.decoder_start_token_id
        )
        return [start] if config.forced_bos_token_id is None else [start, config.forced_bos_token_id]

    def top_tokens(self, batch: Any, count: int) -> pd.DataFrame:
        with self.inference_mode():
            best = self._next_logits(self._arguments(batch))[0].float().softmax(dim=-1).topk(count)
        tokens = [self.tokenizer.decode([token]) for token in best.indices.tolist()]
        return pd.DataFrame({"token": tokens, "probability": to_array(best.values)})

    def watching_layers(self, watcher: Callable[[Activation], None]) -> AbstractContextManager[None]:
        """Without the output layer, which is as wide as the vocabulary."""
        width = self._head.weight.shape[0]
        return super().watching_layers(lambda each: None if each.shape[-1:] == (width,) else watcher(each))

    def loss(self, output: str) -> str:
        return "cce"


def _mask(inputs: Any) -> Any:
    return inputs.get("attention_mask", torch.ones_like(inputs["input_ids"])) != 0


class GenerativeFamily(NetworkFamily):
    def __init__(self, model: Any, answers: Any) -> None:
        self._answers = [] if isinstance(answers, str) or not hasattr(answers, "__iter__") else list(answers)
        if len(self._answers) < 2 or not all(isinstance(answer, str) for answer in self._answers):
            raise InputError(f"answers must be two strings or more, such as [' no', ' yes'], not {answers!r}.")
        self._generator = AnswerNetwork(model)
        self._notes: tuple[str, ...] = ()
        super().__init__(self._generator)
        self.expects = "prompts, as strings or as lists of chat messages"

    def parse(self, X: Any, y: Any, has_display: bool, transform: Any) -> ParsedX:
        rows = list(X) if isinstance(X, list | tuple | pd.Series) or hasattr(X, "column_name") else []
        if not any(map(_is_chat, rows)):
            return super().parse(X, y, has_display, transform)
        if odd := [number for number, row in enumerate(rows) if not _is_chat(row)]:
            raise InputError(f"Prompt {odd[0]} is not a list of messages, each with a 'role' and a 'content'.")
        shown = [str(row[-1]["content"]) for row in rows]
        return ParsedX(Table(X if isinstance(X, pd.Series) else rows, len(rows)), y, display=shown)

    def candidate_inputs(self, table: Table, transform: Any) -> Iterator[Table]:
        if "transformers" not in libraries(transform):
            raise InputError("A generative model needs its tokenizer. Pass it as transform=.")
        self._choose_tokens(transform)
        most = self._generator.signature.most_tokens
        are_chats = table.frame is None and _is_chat(next(iter(table.source)))
        if are_chats and not transform.chat_template:
            raise InputError("The prompts are chat messages, and the tokenizer has no chat template. Pass strings.")

        def encode(prompt: Text) -> Tokens:
            if not isinstance(prompt, str):
                raise InputError("A prompt is one string, and X holds pairs. Join each pair as the model expects.")
            tokens = transform(prompt, add_special_tokens=not are_chats)  # a template writes its own
            if most and len(tokens["input_ids"]) > most:
                raise InputError(
                    f"The prompt {prompt[:40]!r}… has {len(tokens['input_ids']):,} tokens, and the model reads "
                    f"{most:,}. Shorten it: cut off, it would end in another question."
                )
            return {name: np.array(part) for name, part in tokens.items()}

        if are_chats:
            options = {"tokenize": False, "add_generation_prompt": True}
            table = Table([transform.apply_chat_template(list(row), **options) for row in table.source], table.count)
        yield tokenized(table, transform, encode)

    def _choose_tokens(self, tokenizer: Any) -> None:
        pieces = {answer: tokenizer(answer, add_special_tokens=False)["input_ids"] for answer in self._answers}
        if unknown := [answer for answer, ids in pieces.items() if not ids or _is_unknown(ids[0], answer, tokenizer)]:
            raise InputError(f"The tokenizer has no token for the start of {listed(unknown)}. Choose other answers.")
        by_first = defaultdict(list)
        for answer in self._answers:
            by_first[pieces[answer][0]].append(answer)
        for token, alike in by_first.items():
            if len(alike) > 1:
                raise InputError(
                    f"The answers {listed(alike)} all begin with the token {tokenizer.decode([token])!r}, so the "
                    "model's next token cannot tell them apart. Choose answers that begin differently."
                )
        self._generator.tokenizer, self._generator.token_ids = tokenizer, list(by_first)
        self._notes = tuple(
            f"The answer {answer!r} is scored by its first token, {tokenizer.decode(ids[:1])!r}."
            for answer, ids in pieces.items()
            if len(ids) > 1
        )

    def branches(self, arguments: ModelArguments) -> list[Branch]:
        self._generator.class_names = names = _as_written(self._answers, arguments.y)
        (branch,) = super().branches(replace(arguments, task="classification"))
        classes = np.array(names) if branch.y is None else None
        adapter = Answering(branch.adapter, self._generator, arguments.table, classes)
        return [replace(branch, adapter=adapter, notes=branch.notes + self._notes)]


class Answering:
    """An adapter that also says how much of the probability the answers hold, and what else the model would say."""

    def __init__(self, adapter: Adapter, network: AnswerNetwork, table: Table, classes: Array | None) -> None:
        self.current, self.model, self.layers, self.classes = adapter, adapter.model, adapter.layers, classes
        self._network, self._table = network, table

    def on(self, table: Table, is_more: bool) -> Adapter:
        return Answering(self.current.on(table, is_more), self._network, table, self.classes)

    def evaluate(self) -> ModelOutput:
        self._network.shares.clear()
        output = self.current.evaluate()
        return replace(output, answer_share=float(np.nanmean(list(self._network.shares.values()))))

    def top_tokens(self, row: int, count: int) -> pd.DataFrame:
        return self._network.top_tokens(self._table.take(np.array([row])), count)


def _is_chat(row: Any) -> bool:
    is_list = isinstance(row, list | tuple | np.ndarray) and len(row) > 0
    return is_list and all(isinstance(each, Mapping) and {"role", "content"} <= each.keys() for each in row)


def _is_unknown(token: int, answer: str, tokenizer: Any) -> bool:
    return bool(token == tokenizer.unk_token_id and answer != tokenizer.unk_token)


def _as_written(answers: list[str], y: RawLabels | None) -> list[str]:
    """The answers as y spells them, which may be without their spaces or in another case."""
    labels = set() if y is None or y.values.ndim > 1 else set(y.values[~y.missing].tolist())
    if any(label is True or label is False for label in labels) and answers[0].strip().casefold() in ("yes", "true"):
        raise InputError(f"In y, False means the first answer, which is {answers[0]!r}. Pass answers={answers[::-1]}.")
    if not any(isinstance(label, str) for label in labels) or labels <= set(answers):
        return answers
    spellings = {str(label).strip().casefold(): label for label in labels}
    names = [answer if answer in labels else spellings.get(answer.strip().casefold(), answer) for answer in answers]
    if labels.isdisjoint(names):
        raise InputError(
            f"y holds {listed(sorted(labels))}, and the answers are {listed(answers)}. Give each row's label as its "
            "answer, or as that answer's number."
        )
    return names if len(set(names)) == len(names) else answers
