"""One value from a table as JSON, and back."""

import datetime
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

PLAIN = (str, int, float, bool, type(None))
# A datetime is also a date, so it comes first.
_ISO_KINDS: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date, "time": datetime.time}


def store_cell(cell: Any) -> Any:
    """Itself, if JSON can hold it; `{kind: value}` for the usual other kinds; otherwise its text."""
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if isinstance(cell, PLAIN):
        return cell
    if cell is pd.NA or cell is pd.NaT:
        return None
    for name, kind in _ISO_KINDS.items():
        if isinstance(cell, kind):
            return {name: cell.isoformat()}
    if isinstance(cell, datetime.timedelta):
        return {"duration": pd.Timedelta(cell).isoformat()}
    if isinstance(cell, Decimal):
        return {"decimal": str(cell)}
    if isinstance(cell, pd.Interval):
        return {"interval": [store_cell(cell.left), store_cell(cell.right), cell.closed]}
    if isinstance(cell, pd.Period):
        return {"period": [cell.ordinal, cell.freqstr]}
    return cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)


def restore_cell(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    ((kind, value),) = stored.items()
    match kind:
        case "datetime":
            return pd.Timestamp(value)
        case "duration":
            return pd.Timedelta(value)
        case "decimal":
            return Decimal(value)
        case "interval":
            return pd.Interval(*map(restore_cell, value))
        case "period":
            return pd.Period(ordinal=value[0], freq=value[1])
    return _ISO_KINDS[kind].fromisoformat(value)
