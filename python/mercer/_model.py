"""A fitted model of the C library."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from mercer._arrays import Array, Rows, allocate, borrow, view
from mercer._binding import Context, Names, Pointer, decode, encode_path, ffi, lib
from mercer._tables import MixedTable


class MercerWarning(UserWarning):
    """Something to know about a fit that succeeded, such as that K was singular."""


class Dataset:
    """A mercer_dataset, together with all that it points to."""

    def __init__(
        self,
        x: Rows,
        y: Array,
        weights: Array | None,
        column_names: list[str] | None,
        target_names: list[str] | None,
        groups: Array | None = None,
    ) -> None:
        self._arrays = x, y
        self._names = Names(column_names), Names(target_names)
        self._weights = ffi.NULL if weights is None else doubles(weights)
        fields = (view(x), view(y))
        self.pointer = ffi.new(
            "mercer_dataset *",
            (fields[0][0], fields[1][0], self._weights, *(names.pointer for names in self._names)),
        )
        self.pointer.groups = self._groups = labels(groups)


def doubles(values: Array) -> Pointer:
    """A C array of the values, which keeps them alive."""
    return ffi.from_buffer("double[]", np.require(values, np.float64, ["C", "A"]))


def labels(values: Array | None) -> Pointer:
    """The same for whole numbers, or NULL."""
    if values is None:
        return ffi.NULL
    return ffi.from_buffer("int64_t[]", np.require(values, np.int64, ["C", "A"]))


class Model:
    """Owns a mercer_model. It pickles as the bytes of its model file."""

    def __init__(self, context: Context, function: Pointer, *arguments: object) -> None:
        """Takes the model that `function` makes, by fitting or by loading."""
        self._pointer = context.create("mercer_model", function, *arguments)
        self.column_count: int = lib.mercer_model_column_count(self._pointer)
        self.target_count: int = lib.mercer_model_target_count(self._pointer)
        self.has_encoding: bool = lib.mercer_model_has_encoding(self._pointer)

    @classmethod
    def encoded(
        cls, context: Context, fit: Pointer, kernel: Pointer, data: Dataset, options: Pointer
    ) -> Model:
        """Fits behind an encoding of the data's text and gaps."""
        use = ffi.new("mercer_encoding_use *", {"kernel": kernel})
        encoding = context.create("mercer_encoding", lib.mercer_encoding_create, data.pointer, use)
        kernel, rows = lib.mercer_encoding_kernel(encoding), lib.mercer_encoding_dataset(encoding)
        model = cls(context, fit, kernel, rows, options)
        context.call(lib.mercer_encoding_attach, encoding, model._pointer)
        model.column_count, model.has_encoding = data.pointer.x.columns, True
        return model

    def report(self) -> dict[str, Any]:
        return dict(json.loads(decode(lib.mercer_model_report(self._pointer))))

    def column_names(self) -> list[str] | None:
        names = lib.mercer_model_column_names(self._pointer)
        return [decode(names[j]) for j in range(self.column_count)] if names else None

    def array(self, name: str) -> Array:
        """A read-only view of one of the model's arrays."""
        matrix = ffi.new("mercer_matrix *")
        Context().call(lib.mercer_model_array, self._pointer, name.encode(), matrix)
        return borrow(matrix, owner=self)

    def match(self, table: MixedTable) -> Array:
        """The table as a model with an encoding takes it. Warns of cells that it cannot place."""
        out, found = np.empty(table.x.shape), ffi.new("mercer_mismatch *")
        arguments = (view(table.x), table.levels, view(out), found)
        Context().call(lib.mercer_model_match, self._pointer, *arguments)
        if found.unseen_levels or found.wild_values:
            warnings.warn(decode(found.note), MercerWarning, stacklevel=4)
        return out

    def rows(self, name: str) -> Rows:
        """The same for rows of data, which are sparse if they were given so."""
        try:
            values, indices, offsets = (
                self.array(f"{name}.{part}")[0] for part in ("values", "indices", "offsets")
            )
        except ValueError:
            return self.array(name)
        from scipy.sparse import csr_matrix

        return csr_matrix((values, indices, offsets), shape=(len(offsets) - 1, self.column_count))

    def predict(self, context: Context, x: Rows) -> Array:
        out = allocate(context, (x.shape[0], self.target_count), [], "the predictions")
        context.call(lib.mercer_model_predict, self._pointer, view(x), view(out))
        return out

    def error_bars(
        self, context: Context, x: Rows, *wanted: str, level: float = 0.95
    ) -> list[Array]:
        """The wanted ones of "mean", "std_f", "std_y", "lower" and "upper", each (m, t)."""
        outs = allocate(context, (len(wanted), x.shape[0], self.target_count), [], "the error bars")
        bars = ffi.new("mercer_error_bars *")
        for name, out in zip(wanted, outs, strict=True):
            matrix = view(out)
            setattr(bars, name, matrix[0])
        context.call(lib.mercer_model_predict_error_bars, self._pointer, view(x), level, bars)
        return list(outs)

    def gradient(self, context: Context, x: Array, function: Pointer = None) -> Array:
        """The derivatives (m, d, t) of the predictions, or those that `function` gives."""
        out = allocate(context, (x.shape[0], x.shape[1] * self.target_count), [], "the gradients")
        context.call(function or lib.mercer_model_gradient, self._pointer, view(x), view(out))
        return out.reshape(*x.shape, self.target_count)

    def save(self, path: str | os.PathLike[str]) -> None:
        Context().call(lib.mercer_model_save, self._pointer, encode_path(path))

    def __reduce__(self) -> tuple[Callable[[bytearray], Model], tuple[bytearray]]:
        context, size = Context(), ffi.new("size_t *")
        context.call(lib.mercer_model_serialize, self._pointer, ffi.NULL, 0, size)
        content = bytearray(size[0])
        buffer = ffi.from_buffer(content)
        context.call(lib.mercer_model_serialize, self._pointer, buffer, len(content), size)
        return deserialize, (content,)


def deserialize(content: bytearray) -> Model:
    return Model(Context(), lib.mercer_model_deserialize, ffi.from_buffer(content), len(content))
