"""Exported models, as functions: an ONNX Runtime session, or a program from `torch.export`."""

import sys
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from .._arrays import Array, dense, spans
from .._data.streams import Signature
from .._data.tensors import libraries, to_array
from .family import Family
from .plain import PlainModel

_ONNX_TYPES = {"float": np.float32, "double": np.float64, "string": object}


def open_exported(model: Any) -> Family | None:
    if "onnxruntime" in libraries(model):
        return _family(model, *_onnx(model))
    if "torch" in libraries(model) and type(model).__name__ == "ExportedProgram":
        return _family(model, *_program(model))
    return None


def _onnx(session: Any) -> tuple[Callable[[list[Array]], Array], dict[str, Any]]:
    types = {each.name: each.type.removeprefix("tensor(").removesuffix(")") for each in session.get_inputs()}

    def run(parts: list[Array]) -> Array:
        typed = zip(types.items(), parts, strict=True)
        outputs = session.run(None, {name: part.astype(_ONNX_TYPES.get(kind, kind)) for (name, kind), part in typed})
        return next((each for each in outputs if isinstance(each, np.ndarray) and each.dtype.kind == "f"), outputs[0])

    return run, {each.name: each.shape for each in session.get_inputs()}


def _program(program: Any) -> tuple[Callable[[list[Array]], Array], dict[str, Any]]:
    torch, module, names = sys.modules["torch"], program.module(), program.graph_signature.user_inputs
    likes = {node.name: node.meta["val"] for node in program.graph.nodes if node.name in names}

    def run(parts: list[Array]) -> Array:
        with torch.no_grad():
            typed = zip(parts, likes.values(), strict=True)
            return to_array(module(*(torch.tensor(part, dtype=like.dtype, device=like.device) for part, like in typed)))

    return run, {name: like.shape for name, like in likes.items()}


def _family(model: Any, run: Callable[[list[Array]], Array], shapes: dict[str, Any]) -> Family:
    fixed = next(iter(shapes.values()))[0]
    size = fixed if isinstance(fixed, int) else 256

    def predict(batch: Any) -> Array:
        several = [batch[name] for name in shapes] if isinstance(batch, Mapping) else batch
        parts = list(map(dense, several if isinstance(batch, Mapping | tuple) else [batch]))
        # A graph for batches of one size has its last batch filled up.
        rows = [
            np.resize(np.r_[span], max(size if isinstance(fixed, int) else 2, len(np.r_[span])))
            for span in spans(len(parts[0]), size)
        ]
        return np.concatenate([run([part[each] for part in parts]) for each in rows])[: len(parts[0])]

    predict.__name__ = type(model).__name__
    family = PlainModel(predict)
    family.signature = Signature(len(shapes), names=tuple(shapes))
    family.expects = " and ".join(f"{name!r} of the shape {tuple(shape)}" for name, shape in shapes.items())
    return family
