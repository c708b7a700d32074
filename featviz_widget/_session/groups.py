"""Named sets of rows."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any

from .._arrays import Positions, counted, frozen
from .._data.numbering import Numbering


class Groups(MutableMapping[str, Positions]):
    """A mapping from a name to sorted positions. Assign positions or a mask: `groups["odd"] = view.selection`."""

    def __init__(self, numbering: Numbering, changed: Callable[[], None]) -> None:
        self._numbering, self._changed = numbering, changed
        self._places: dict[str, Positions] = {}

    def _hold(self, places: dict[str, Positions]) -> None:
        self._places = places
        self._changed()

    def _read(self, name: str, rows: Any) -> Positions:
        return frozen(self._numbering.from_caller_rows(rows, f"The group {_name(name)!r}"))

    def replace(self, groups: Mapping[str, Any]) -> None:
        """Hold exactly these groups."""
        self._hold({name: self._read(name, rows) for name, rows in groups.items()})

    def add(self, name: str, rows: Any) -> None:
        """Like assignment, but refuses to overwrite a group."""
        self._require_free(name)
        self[name] = rows

    def rename(self, old: str, new: str) -> None:
        """Give a group another name, keeping its place."""
        if new != old:
            self[old]
            self._require_free(new)
            self.replace({new if name == old else name: rows for name, rows in self.items()})

    def _require_free(self, name: str) -> None:
        if name in self:
            raise ValueError(f"There is already a group named {name!r}. Choose another name, or delete that group.")

    def __getitem__(self, name: str) -> Positions:
        return self._numbering.to_caller_rows(self._places[name])

    def __setitem__(self, name: str, rows: Any) -> None:
        self._hold(self._places | {name: self._read(name, rows)})

    def __delitem__(self, name: str) -> None:
        del self._places[name]
        self._changed()

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{name!r}: <{counted(len(rows), 'row')}>" for name, rows in self.items()) + "}"


def _name(name: Any) -> str:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"A group's name must be text that is not blank, not {name!r}.")
    return name
