"""A token classifier, with a row for each word. A word is scored at its first piece, as such models are trained."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..._arrays import Array, Mask, Positions, counted, reported, spans
from ..._data.parsed import ParsedX
from ..._data.table import Table
from ..._data.tagged_sentences import parse_sentences, sentence_numbers, sentences_in
from ..._data.tensors import libraries
from ..._errors import InputError
from ..._storage.scratch import scratch
from ..answers import FEATURES, Answers
from ..embeddings import Layers
from ..family import Adapter, Branch, Family, ModelArguments
from ..head import Head, NoHeadError, parse_weights, unsupported
from ..model_output import ModelOutput
from ..network import Activation, Call
from ..predictor import Predictor
from ..torch_models import TorchNetwork
from ..verify import classified, verified

_BATCH_TOKENS = 2048


class TaggerFamily(Family):
    expects = "sentences, each a list of words"

    def __init__(self, model: Any) -> None:
        is_pipeline = hasattr(model, "postprocess")
        self._network = TorchNetwork(model.model if is_pipeline else model)
        self._tokenizer = model.tokenizer if is_pipeline else None

    def parse(self, X: Any, y: Any, has_display: bool, transform: Any) -> ParsedX:
        return parse_sentences(X, y)

    def candidate_inputs(self, table: Table, transform: Any) -> Iterator[Table]:
        self._tokenizer = self._tokenizer if transform is None else transform
        if "transformers" not in libraries(self._tokenizer):
            raise InputError(
                "A tagger needs its tokenizer. Pass it as transform=, with a list of words for each sentence."
            )
        yield table

    def with_context(self, table: Table, rows: Positions) -> Positions:
        sentences = sentence_numbers(table)
        return np.flatnonzero(np.isin(sentences, sentences[rows]))

    def branches(self, arguments: ModelArguments) -> list[Branch]:
        arguments.require_no_layer()
        names, words = self._network.class_names, _Words(self._network, self._tokenizer, arguments.table)
        adapter = _Tagging(words, np.array(names) if names and arguments.y is None else None)
        notes: tuple[str, ...] = ()
        if cut := words.pieces[1]:
            notes = (
                f"The model cannot read all of {counted(cut, 'long sentence')} at once, so it reads each in parts.",
            )
        return [Branch(adapter, arguments.y, class_names=names, notes=notes)]

    def predictor(self, arguments: ModelArguments) -> Predictor:
        raise unsupported("A tagger reads each word in its sentence, so it has no boundary over columns.")


@dataclass(frozen=True)
class _Piece:
    """A sentence, or as much of one as the model reads."""

    tokens: dict[str, list[int]]
    rows: list[int]  # of its words, less any of which the tokenizer leaves nothing
    firsts: list[int]  # the place of each one's first token


class _Words:
    """Runs a network on sentences, and reads it at each word. It serves as their `Layers`."""

    def __init__(self, network: TorchNetwork, tokenizer: Any, table: Table) -> None:
        self.network, self._tokenizer, self._table = network, tokenizer, table

    def on(self, table: Table) -> "_Words":
        return _Words(self.network, self._tokenizer, table)

    @cached_property
    def pieces(self) -> tuple[list[_Piece], int]:
        """And how many sentences had to be cut."""
        pieces, start, cut = [], 0, 0
        for words in sentences_in(self._table):
            pieces += (own := self._pieces_of(words, start))
            start, cut = start + len(words), cut + (len(own) > 1)
        return [piece for piece in pieces if piece.rows], cut

    def _pieces_of(self, words: list[str], start: int) -> list[_Piece]:
        most = min(self._tokenizer.model_max_length, self.network.signature.most_tokens or np.inf)
        is_one = len(words) == 1  # whose first token is all that is read
        options = {"truncation": True, "max_length": most} if is_one and most < 1 << 30 else {}
        tokens = self._tokenizer(words, is_split_into_words=True, verbose=False, **options)
        if len(tokens["input_ids"]) > most:
            half = len(words) // 2
            return self._pieces_of(words[:half], start) + self._pieces_of(words[half:], start + half)
        firsts: dict[int, int] = {}
        for place, word in enumerate(tokens.word_ids()):
            if word is not None:
                firsts.setdefault(start + word, place)
        return [_Piece(dict(tokens), list(firsts), list(firsts.values()))]

    @cached_property
    def usable(self) -> Mask:
        return np.isin(np.arange(self._table.count), [row for piece in self.pieces[0] for row in piece.rows])

    def read(self, ask: Callable[[Any], Answers], progress: str) -> Answers:
        """What `ask` gives for each token, at each word. A batch has sentences of one length, so none is padded."""
        by_length, found = defaultdict(list), Answers()
        for piece in self.pieces[0]:
            by_length[len(piece.tokens["input_ids"])].append(piece)
        with self.network.inference_mode(), reported(self._table.count, progress) as advance:
            for length, alike in by_length.items():
                for span in spans(len(alike), 1 + _BATCH_TOKENS // length):
                    pieces = alike[span]
                    rows, firsts = (
                        np.hstack([each.rows for each in pieces]),
                        np.hstack([each.firsts for each in pieces]),
                    )
                    lines = np.repeat(np.arange(len(pieces)), [len(each.rows) for each in pieces])
                    answers = ask(_batch(pieces))
                    for name, values in answers.items():
                        if name not in found:
                            shape, kind = (self._table.count, values.shape[2]), np.result_type(values.dtype, np.float32)
                            found[name] = scratch(
                                shape, kind, sum(each.shape[2] for each in answers.values()) / shape[1]
                            )
                        found[name][rows] = values[lines, firsts]
                    advance(len(rows))
        if not found:
            raise InputError("The tokenizer leaves nothing of these words.")
        for values in found.values():
            values[~self.usable] = np.nan
        return found

    def named(self) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        batch = _batch(self.pieces[0][:1] * 2)

        def keep(activation: Activation) -> None:
            if len(activation.shape) == 3 and activation.shape[:2] == batch["input_ids"].shape:
                seen[activation.name] = activation.layer

        with self.network.inference_mode(), self.network.watching_layers(keep):
            self.network.outputs(batch)
        return seen

    def features(self, name: str) -> Array:
        return self.features_of([name])[name]

    def features_of(self, names: list[str]) -> Answers:
        def ask(batch: Any) -> Answers:
            found = Answers()

            def keep(activation: Activation) -> None:
                if activation.name in names:
                    found[activation.name] = activation.values().copy()

            with self.network.watching_layers(keep):
                self.network.outputs(batch)
            return found

        return self.read(ask, "Computing layers")


def _batch(pieces: list[_Piece]) -> dict[str, Array]:
    return {name: np.array([piece.tokens[name] for piece in pieces]) for name in pieces[0].tokens}


class _Tagging:
    def __init__(self, words: _Words, classes: Array | None) -> None:
        self._words, self.model, self.classes = words, words.network.model, classes
        self.layers: Layers | None = words

    def on(self, table: Table, is_more: bool) -> Adapter:
        return _Tagging(self._words.on(table), self.classes)

    def evaluate(self) -> ModelOutput:
        network, usable, parameters = self._words.network, self._words.usable, list[Array]()

        def ask(batch: Any) -> Answers:
            last = deque[Call](maxlen=1)
            logits = network.outputs(batch, last.append)["logits"]
            if not last or last[0].shape != logits.shape:
                raise unsupported(f"{network.name} does not end in a linear layer over its tokens.")
            features = last[0].inputs()
            parameters[:] = parameters or parse_weights(*last[0].parameters(), features.shape[-1])
            return {FEATURES: features, "predict": logits}

        found = self._words.read(ask, "Computing features")
        features, logits, (weights, bias) = found[FEATURES], found["predict"].astype(np.float64), parameters
        try:
            linear = Head(weights, bias, "identity", "regression")
            scores = verified(network.name, features, linear, logits, network.precision(), usable).scores
        except NoHeadError as error:
            raise unsupported(f"{error} Merge any adapter into its last layer first.") from error
        head = Head(weights, bias, "softmax", "classification")
        return replace(classified(features, head, scores, np.nan_to_num(logits).argmax(axis=1)), origin="learned")
