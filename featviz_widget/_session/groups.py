"""Named sets of rows."""

from collections.abc import Callable, Iterator, Mapping, MutableMapping
from typing import Any

from .._arrays import Positions, counted, frozen
from .._errors import InputError
from .session import Session

_Held = Mapping[str, Positions]


class Groups(MutableMapping[str, Positions]):
    """A mapping from a name to sorted positions. Assign positions or a mask: `groups["odd"] = view.selection`."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def replace(self, groups: Mapping[str, Any]) -> None:
        """Hold exactly these groups.

        Parameters
        ----------
        groups : mapping
            From a name to positions or a mask.
        """
        self._change(lambda _: {name: self._parse(name, rows) for name, rows in groups.items()})

    def add(self, name: str, rows: Any) -> None:
        """Like assignment, but refuses to overwrite a group.

        Parameters
        ----------
        name : str
        rows : positions or a mask
        """
        self._change(lambda held: {**held, _free(name, held): self._parse(name, rows)})

    def rename(self, old: str, new: str) -> None:
        """Give a group another name, keeping its place.

        Parameters
        ----------
        old, new : str
        """

        def renamed(held: _Held) -> _Held:
            names = dict(zip(held, held, strict=True))
            names[names[old]] = _free(new, held)
            return dict(zip(names.values(), held.values(), strict=True))

        if new != old:
            self._change(renamed)

    def _change(self, change: Callable[[_Held], _Held]) -> None:
        self._session.apply(lambda state: state.with_view(groups=change(state.view.groups)))

    def _parse(self, name: str, rows: Any) -> Positions:
        return frozen(self._session.state.numbering.from_caller_rows(rows, f"The group {_free(name, {})!r}"))

    def __getitem__(self, name: str) -> Positions:
        state = self._session.state
        return state.numbering.to_caller_rows(state.view.groups[name])

    def __setitem__(self, name: str, rows: Any) -> None:
        self._change(lambda held: {**held, name: self._parse(name, rows)})

    def __delitem__(self, name: str) -> None:
        def without(held: _Held) -> _Held:
            del (rest := dict(held))[name]
            return rest

        self._change(without)

    def __iter__(self) -> Iterator[str]:
        return iter(self._session.state.view.groups)

    def __len__(self) -> int:
        return len(self._session.state.view.groups)

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{name!r}: <{counted(len(rows), 'row')}>" for name, rows in self.items()) + "}"


def _free(name: Any, held: _Held) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"A group's name must be text that is not blank, not {name!r}.")
    if name in held:
        raise InputError(f"There is already a group named {name!r}. Choose another name, or delete that group.")
    return name
