"""A property of the session that is also a trait, so that `observe` and `dlink` work on it."""

import difflib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import traitlets

Value = TypeVar("Value")

if TYPE_CHECKING:
    from traitlets import TraitType
else:

    class TraitType(traitlets.TraitType):
        def __class_getitem__(cls, _: Any) -> type:
            return cls  # older releases of traitlets take no type arguments


class setting(TraitType[Value, Any]):
    """Use like `property`. Writing it gives the command of the same name to the owner's `_session`."""

    def __init__(self, read: Callable[[Any], Value]) -> None:
        super().__init__(help=read.__doc__)
        self._read, self.__doc__ = read, read.__doc__

    def get(self, obj: Any, cls: type[Any] | None = None) -> Value:
        return self._read(obj)

    def set(self, obj: Any, value: Any) -> None:
        obj._session.set(self.name, value)


class Checked(traitlets.HasTraits):
    """Refuses a misspelt setting, and tells observers when one changes, whatever changed it."""

    _observed: frozenset[str] = frozenset()

    def __setattr__(self, name: str, value: Any) -> None:
        self._require(name)
        super().__setattr__(name, value)

    def observe(self, handler: Any, names: Any = traitlets.All, type: Any = "change") -> None:
        known = self._setting_names()
        asked: Iterable[Any] = [names] if isinstance(names, str) or names is traitlets.All else names
        for name in asked:
            self._observed |= set(known) if name is traitlets.All else {self._require(name)}.intersection(known)
        super().observe(handler, names, type)

    def _setting_names(self) -> list[str]:
        return sorted(name for name, trait in self.traits().items() if isinstance(trait, setting))

    def _require(self, name: str) -> str:
        if not name.startswith("_") and not hasattr(self.__class__, name):
            known = self._setting_names()
            near = difflib.get_close_matches(name, known, 1)
            remedy = f"Did you mean {near[0]!r}?" if near else f"Its settings are {', '.join(known)}."
            raise AttributeError(f"{self.__class__.__name__} has no setting {name!r}. {remedy}")
        return name

    def _announce(self, change: Any) -> None:
        for name in sorted(self._observed):
            if values := change.of(name):
                self.notify_change(traitlets.Bunch(name=name, old=values[0], new=values[1], owner=self, type="change"))
