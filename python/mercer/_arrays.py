"""Arrays and tables as the C library's matrix views, and back."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from mercer._binding import Context, Pointer, ffi, lib

Array: TypeAlias = NDArray[Any]  # float32 or float64, aligned, in the machine's byte order
Table: TypeAlias = Any  # an array, a nested list, a DataFrame or a sparse matrix
Rows: TypeAlias = Any  # a 2-D Array, or a CSR matrix of such numbers with rising indices

_PRECISION_OF = {
    np.dtype(np.float64): lib.MERCER_FLOAT64,
    np.dtype(np.float32): lib.MERCER_FLOAT32,
}
_MATRIX, _ADDRESS = ffi.typeof("mercer_matrix *"), ffi.typeof("void *")
_SMALL = 1 << 20  # bytes, which are not worth asking the system about


def is_plain(values: object) -> bool:
    """Whether C can read the values where they lie."""
    return type(values) is np.ndarray and values.dtype in _PRECISION_OF and values.flags.aligned


def is_sparse(values: object) -> bool:
    return hasattr(values, "tocsr")


def as_floats(values: Table, name: str) -> Array:
    """The values as a plain array, copied only if they must be. C checks that they are finite."""
    if is_plain(values):
        return np.asarray(values)
    if is_sparse(values):
        Context().check_memory(8 * math.prod(values.shape), f"a dense copy of {name}")
        values = values.astype(_float_type(values.dtype), copy=False).toarray()
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked entries")
    array = np.asarray(values)
    if array.dtype.kind not in "biufO":
        raise ValueError(f"{name} must hold real numbers, but its type is {array.dtype}")
    try:
        return np.require(array, _float_type(array.dtype), "A")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold real numbers: {error}") from error


def _float_type(dtype: np.dtype[Any]) -> type:
    return np.float32 if dtype.type is np.float32 else np.float64


def as_matrix(values: Table, name: str) -> Array:
    array = as_floats(values, name)
    if array.ndim != 2:
        raise ValueError(
            f"{name} must be 2-D, with a row for each point, but its shape is {array.shape}; "
            f"{name}.reshape(-1, 1) makes one column and {name}.reshape(1, -1) one point"
        )
    return array


def as_rows(values: Table, name: str) -> Rows:
    """Rows of data. Sparse ones stay so, and are copied only if C cannot read them as they are."""
    if not is_sparse(values) or values.ndim != 2:
        return as_matrix(values, name)
    rows = values.tocsr()
    if not (_is_plain_csr(rows) and rows.has_canonical_format):
        arrays = as_floats(rows.data, name), rows.indices, rows.indptr
        rows = type(rows)(arrays, shape=rows.shape, copy=True)
        rows.check_format()
        rows.sum_duplicates()
    return rows


def _is_plain_csr(rows: Rows) -> bool:
    values, indices, offsets = arrays = rows.data, rows.indices, rows.indptr
    return (
        is_plain(values)
        and all(array.flags.c_contiguous and array.flags.aligned for array in arrays)
        and indices.dtype == offsets.dtype in (np.int32, np.int64)
        and len(offsets) == rows.shape[0] + 1
        and offsets[-1] <= min(len(values), len(indices))
    )


def column_names(table: Table) -> list[str] | None:
    """A DataFrame's column names, if they are all text."""
    names = list(getattr(table, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def allocate(context: Context, shape: tuple[int, ...], like: list[Rows], purpose: str) -> Array:
    """An output that fits in memory: float32 if `like` has only that, and otherwise float64."""
    itemsize = max((array.dtype.itemsize for array in like), default=8)
    size = itemsize * math.prod(shape)
    if size > _SMALL:
        context.check_memory(size, purpose)
    return np.empty(shape, np.float32 if itemsize == 4 else np.float64)


def view(array: Array | Rows | None) -> Pointer:
    """A mercer_matrix on plain numbers, which the caller keeps alive. A vector is one column."""
    if array is None:
        return ffi.NULL
    if not isinstance(array, np.ndarray):
        return ffi.new(_MATRIX, _sparse_view(array))
    if array.ndim == 1:
        array = array[:, None]
    strides = [stride // array.itemsize for stride in array.strides]
    data = ffi.cast(_ADDRESS, array.ctypes.data)
    return ffi.new(_MATRIX, (data, *array.shape, *strides, _PRECISION_OF[array.dtype]))


def _sparse_view(rows: Rows) -> Pointer:
    arrays = rows.data, rows.indices, rows.indptr
    values, indices, offsets = (ffi.cast(_ADDRESS, array.ctypes.data) for array in arrays)
    precision, index_bytes = _PRECISION_OF[rows.dtype], rows.indices.itemsize
    return lib.mercer_matrix_sparse(values, precision, indices, offsets, index_bytes, *rows.shape)


class _Borrowed:
    def __init__(self, matrix: Pointer, owner: object, writable: bool) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "typestr": np.dtype(np.float64).str,
            "data": (int(ffi.cast("uintptr_t", matrix.data)), not writable),
            "shape": (matrix.rows, matrix.columns),
            "strides": (8 * matrix.row_stride, 8 * matrix.column_stride),
        }


def borrow(matrix: Pointer, owner: object = None, writable: bool = False) -> Array:
    """An array on a float64 mercer_matrix. It keeps `owner` alive."""
    return np.asarray(_Borrowed(matrix, owner, writable))
