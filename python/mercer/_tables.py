"""Tables with text and gaps, as the numbers and levels that the C library takes."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from mercer._arrays import Array, Table, as_floats, is_plain
from mercer._binding import Names, ffi


class MixedTable:
    """The matrix `x`, and `levels`: a mercer_levels for each column, or NULL if all are numbers."""

    def __init__(self, table: Table) -> None:
        """Takes a DataFrame or a 2-D array. C decides what each text means."""
        self.levels = ffi.NULL
        if is_plain(table):
            self.x: Array = table
            return
        rows, width = table.shape
        self.x = np.empty((rows, width), order="F")
        self._names: list[Names] = []
        for j in range(width):
            column = table.iloc[:, j] if hasattr(table, "iloc") else table[:, j]
            self.x[:, j], texts = _split(column)
            if texts:
                self._add_levels(j, texts, declared=hasattr(column, "cat"))

    def _add_levels(self, column: int, texts: list[str], declared: bool) -> None:
        if not self.levels:
            self.levels = ffi.new("mercer_levels[]", self.x.shape[1])
        self._names.append(Names(texts))
        self.levels[column] = (self._names[-1].pointer, len(texts), declared)


def _split(column: Any) -> tuple[Array, list[str]]:
    """A column's numbers, or its level numbers and their texts."""
    kind = column.dtype.kind
    if hasattr(column, "iloc"):
        if kind in "biuf":
            return column.to_numpy(np.float64, na_value=np.nan), []
        gaps = column.isna().to_numpy()
        if kind in "mM":
            return _seconds(column, gaps), []
        if hasattr(column, "cat"):
            texts = [_text(level) for level in column.cat.categories]
            return np.where(gaps, np.nan, column.cat.codes), texts
        column = np.where(gaps, None, column.to_numpy(object))
    elif kind not in "OUST":
        return as_floats(column, "X"), []
    cells = column.tolist()
    if all(cell is None or isinstance(cell, Real | np.bool_) for cell in cells):
        return np.array(cells, np.float64), []
    numbers: dict[str, int] = {}
    codes = [numbers.setdefault(_text(cell), len(numbers)) for cell in cells]
    return np.array(codes, np.float64), list(numbers)


def _seconds(column: Any, gaps: Array) -> Array:
    """Durations, or times since 1970 in UTC."""
    ticks = np.asarray(column.values)
    return np.where(gaps, np.nan, (ticks - np.zeros((), ticks.dtype)) / np.timedelta64(1, "s"))


def _text(cell: object) -> str:
    if isinstance(cell, dict | list | set | tuple | complex | np.ndarray):
        raise TypeError(f"X holds {cell!r}, but a cell argument must be a string or a real number")
    if isinstance(cell, bytes):
        return cell.decode()
    return "" if cell is None else str(cell)
