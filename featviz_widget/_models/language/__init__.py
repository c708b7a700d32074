"""Language models that are no classifiers of whole texts: generative models, and taggers."""

from typing import Any

from ..._data.tensors import libraries
from ..._errors import InputError
from ..family import Family
from ..head import unsupported


def open_language_model(model: Any, answers: Any) -> Family | None:
    is_hugging_face = bool({"transformers", "peft"} & set(libraries(model)))
    base = model.get_base_model() if is_hugging_face and hasattr(model, "get_base_model") else model
    kinds = [kind.__name__ for kind in type(base).__mro__] if is_hugging_face else []
    generates = is_hugging_face and hasattr(base, "can_generate") and base.can_generate()
    if answers is not None and not generates:
        raise InputError(
            f"answers= is for a Hugging Face model that generates text, and this is a {type(model).__name__}. Of a "
            "pipeline, pass pipeline.model with transform=pipeline.tokenizer."
        )
    if generates and answers is None:
        raise unsupported(
            f"{type(base).__name__} scores every token that could come next. Say which answers it chooses among, as "
            "in explore(model, prompts, y, transform=tokenizer, answers=[' no', ' yes'])."
        )
    if generates:
        from .generative import GenerativeFamily

        return GenerativeFamily(model, answers)
    if any(kind.endswith(("ForTokenClassification", "TokenClassificationPipeline")) for kind in kinds):
        from .tagger import TaggerFamily

        return TaggerFamily(model)
    return None
