"""A property that is also a trait, so that `observe` and `dlink` work on it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import traitlets

Value = TypeVar("Value")

if TYPE_CHECKING:
    from traitlets import TraitType
else:

    class TraitType(traitlets.TraitType):
        def __class_getitem__(cls, _: Any) -> type:
            return cls  # older releases of traitlets take no type arguments


class setting(TraitType[Value, Any]):
    """Use like `property`. Observers hear of a write only when it changes what is read."""

    def __init__(self, read: Callable[[Any], Value]) -> None:
        super().__init__(help=read.__doc__)
        self._read = read

    def writer(self, write: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
        self._write = write
        return write

    def get(self, obj: traitlets.HasTraits, cls: type[Any] | None = None) -> Value:
        return self._read(obj)

    def set(self, obj: traitlets.HasTraits, value: Any) -> None:
        old = self._read(obj)
        self._write(obj, value)
        self.announce(obj, old)

    def announce(self, obj: traitlets.HasTraits, old: Value) -> None:
        """Tell the observers, if the value is no longer `old`."""
        new = self._read(obj)
        arrays = isinstance(old, np.ndarray) or isinstance(new, np.ndarray)
        if not (np.array_equal(old, new) if arrays else old == new):  # type: ignore[arg-type]
            obj.notify_change(traitlets.Bunch(name=self.name, old=old, new=new, owner=obj, type="change"))
