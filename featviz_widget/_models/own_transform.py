"""The preprocessing of pictures that a PyTorch model carries with it."""

from importlib import import_module
from typing import Any

from .._data.tensors import libraries
from .._errors import InputError

_ZOOS = {  # whose models are seldom trained on plain pixels, and the transform to pass for each
    "timm": "timm.data.create_transform(**timm.data.resolve_model_data_config(backbone))",
    "transformers": "transformers.AutoImageProcessor.from_pretrained(name)",
    "torchvision": "weights.transforms()",
}


def own_transform(model: Any) -> Any:
    """The model's own preprocessing, or None for plain pixels. It refuses a model that needs an unknown one."""
    model = model.get_base_model() if hasattr(model, "get_base_model") else model  # inside PEFT's wrapper
    if "timm" in libraries(model) and getattr(model, "pretrained_cfg", None):
        data = import_module("timm.data")
        return data.create_transform(**data.resolve_model_data_config(model))
    if "transformers" in libraries(model) and getattr(model, "name_or_path", None):
        processors = import_module("transformers").AutoImageProcessor
        try:
            return processors.from_pretrained(model.name_or_path, trust_remote_code=False)
        except (OSError, ValueError, ImportError) as error:
            raise _refusal(model, "transformers") from error
    for module in model.modules() if hasattr(model, "modules") else ():
        zoo, _, inside = type(module).__module__.partition(".")
        if zoo in _ZOOS and inside.startswith("models."):
            raise _refusal(model, zoo)
    return None


def _refusal(model: Any, zoo: str) -> InputError:
    return InputError(
        f"{type(model).__name__} is built on a model from {zoo}, and does not say how its pictures are resized and "
        f"normalised. Pass the transform that it is evaluated with: explore(model, X, y, transform={_ZOOS[zoo]})."
    )
