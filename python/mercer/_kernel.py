"""Kernels, and their values on data."""

from __future__ import annotations

import operator
from collections.abc import Callable
from numbers import Real
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from mercer._arrays import (
    Array,
    Rows,
    Table,
    allocate,
    as_floats,
    as_rows,
    borrow,
    column_names,
    view,
)
from mercer._binding import Context, Names, Pointer, callback, decode, encode, ffi, lib

BlockFunction: TypeAlias = Callable[[Array, Array], ArrayLike]
Recipe: TypeAlias = tuple[Callable[..., "Kernel"], tuple[Any, ...]]


@callback("mercer_kernel_callback")
def _on_block(function: Pointer, x: Pointer, y: Pointer, out: Pointer) -> bool:
    # Copies, because the function may keep its arguments, and C's blocks end with this call.
    result = ffi.from_handle(function)(borrow(x).copy(), borrow(y).copy())
    block = as_floats(result, "the kernel function's result")
    if block.shape != (x.rows, y.rows):
        raise ValueError(
            f"the kernel function returned shape {block.shape} for blocks of {x.rows} and "
            f"{y.rows} rows, but must return a value for each pair of rows"
        )
    borrow(out, writable=True)[:] = block
    return True


class Kernel:
    """An immutable kernel.

    Parameters
    ----------
    expression : str or callable
        An expression such as ``"2.5 * rbf(l=[1, 30]) + linear"``, or a symmetric function that
        takes float64 blocks of shapes (m, d) and (n, d) and returns their (m, n) Gram matrix.

    Notes
    -----
    Results are float32 if every input is, and otherwise float64. A scale that the expression
    omits is taken from Y, or from X if there is no Y. `n_jobs` is the number of threads.
    """

    __array_ufunc__ = None  # so that a NumPy number times a kernel comes to __rmul__

    def __init__(self, expression: str | BlockFunction) -> None:
        self._recipe: Recipe = (Kernel, (expression,))
        self._callbacks: tuple[Pointer, ...] = ()
        if isinstance(expression, str):
            self._pointer = _create(lib.mercer_kernel_parse, encode(expression))
        elif isinstance(expression, Kernel):
            vars(self).update(vars(expression))
        elif callable(expression):
            self._callbacks = (ffi.new_handle(expression),)
            self._pointer = _create(lib.mercer_kernel_from_callback, _on_block, *self._callbacks)
        else:
            raise TypeError(f"a kernel is an expression or a function, not {expression!r}")

    def __call__(self, X: Table, Y: Table = None, *, n_jobs: int | None = None) -> Array:
        """The Gram matrix K(X, Y), or the exactly symmetric K(X, X)."""
        kernel, x, y = self._bind(X, Y)
        other = x if y is None else y
        context = Context(n_jobs)
        out = allocate(context, (x.shape[0], other.shape[0]), [x, other], "the Gram matrix")
        context.call(lib.mercer_kernel_gram, kernel._pointer, view(x), view(y), view(out))
        return out

    def diag(self, X: Table, *, n_jobs: int | None = None) -> Array:
        """The diagonal of K(X, X)."""
        kernel, x, _ = self._bind(X, None)
        context = Context(n_jobs)
        out = allocate(context, x.shape[:1], [x], "the diagonal")
        context.call(lib.mercer_kernel_diagonal, kernel._pointer, view(x), view(out))
        return out

    def matvec(self, X: Table, V: Table, Y: Table = None, *, n_jobs: int | None = None) -> Array:
        """K(X, Y) @ V for a vector or a matrix V, without ever holding K."""
        kernel, x, y = self._bind(X, Y)
        v = as_floats(V, "V")
        if v.ndim not in (1, 2):
            raise ValueError(f"V must be a vector or a matrix, but its shape is {v.shape}")
        context = Context(n_jobs)
        inputs = [x, v] if y is None else [x, v, y]
        out = allocate(context, (x.shape[0], *v.shape[1:]), inputs, "the product")
        views = map(view, (x, y, v, out))
        context.call(lib.mercer_kernel_matvec, kernel._pointer, *views)
        return out

    def __add__(self, other: Kernel | float) -> Kernel:
        return _combine(operator.add, self, other)

    def __radd__(self, other: float) -> Kernel:
        return self if other == 0 else _combine(operator.add, other, self)  # sum() starts at 0

    def __mul__(self, other: Kernel | float) -> Kernel:
        return _combine(operator.mul, self, other)

    def __rmul__(self, other: float) -> Kernel:
        return _combine(operator.mul, other, self)

    def __str__(self) -> str:
        return decode(lib.mercer_kernel_text(self._pointer))

    def __repr__(self) -> str:
        return f"Kernel({str(self)!r})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Kernel):
            return NotImplemented
        return (str(self), self._functions()) == (str(other), other._functions())

    def __hash__(self) -> int:
        return hash(str(self))

    def __reduce__(self) -> Recipe:
        return self._recipe

    def _functions(self) -> list[BlockFunction]:
        return [ffi.from_handle(handle) for handle in self._callbacks]

    def _bind(self, X: Table, Y: Table) -> tuple[Kernel, Rows, Rows | None]:
        """The inputs as arrays whose columns agree, and a kernel that needs no column names."""
        x, x_names, y_names = as_rows(X, "X"), column_names(X), column_names(Y)
        y = None if Y is None or Y is X else as_rows(Y, "Y")
        if y is not None and x_names and y_names and x_names != y_names:
            y = y[:, _positions(x_names, y_names)]
        names = x_names or y_names
        if names is None or (y is not None and y.shape[1] != x.shape[1]):
            return self, x, y
        return resolve(self, x if y is None else y, names), x, y


def resolve(kernel: Kernel, x: Rows, names: list[str] | None) -> Kernel:
    """The kernel with its column names looked up, and its omitted scales taken from x."""
    c_names = Names(names)
    pointer = _create(lib.mercer_kernel_resolve, kernel._pointer, view(x), c_names.pointer)
    return _adopt(pointer, kernel._callbacks, (resolve, (kernel, x, names)))


def kernel_of(model: Any, source: Kernel | None) -> Kernel:
    """A model's fitted kernel. `source` is the one given to the fit, if it has callbacks."""
    borrowed = lib.mercer_model_kernel(model._pointer)
    if source is None:
        return Kernel(decode(lib.mercer_kernel_text(borrowed)))
    pointer = ffi.gc(borrowed, lambda _, owner=model: None)
    return _adopt(pointer, source._callbacks, (kernel_of, (model, source)))


def _positions(x_names: list[str], y_names: list[str]) -> list[int]:
    position = {name: j for j, name in enumerate(y_names)}
    if unmatched := sorted(set(x_names) ^ set(y_names)):
        raise ValueError(f"X and Y must have the same columns, but only one has {unmatched[0]!r}")
    if not len(position) == len(x_names) == len(y_names):
        raise ValueError("Y's columns cannot be matched to X's, because a name is repeated")
    return [position[name] for name in x_names]


def _combine(operation: Callable[[Any, Any], Kernel], a: object, b: object) -> Kernel:
    a, b = (Kernel(repr(float(term))) if isinstance(term, Real) else term for term in (a, b))
    if not (isinstance(a, Kernel) and isinstance(b, Kernel)):
        return NotImplemented  # type: ignore[no-any-return]
    function = lib.mercer_kernel_add if operation is operator.add else lib.mercer_kernel_multiply
    pointer = _create(function, a._pointer, b._pointer)
    return _adopt(pointer, a._callbacks + b._callbacks, (operation, (a, b)))


def _create(function: Pointer, *arguments: object) -> Pointer:
    return Context().create("mercer_kernel", function, *arguments)


def _adopt(pointer: Pointer, callbacks: tuple[Pointer, ...], recipe: Recipe) -> Kernel:
    """Wraps a new C kernel. Text cannot rebuild one with callbacks, so that keeps its recipe."""
    kernel = Kernel.__new__(Kernel)
    kernel._pointer, kernel._callbacks = pointer, callbacks
    kernel._recipe = recipe if callbacks else (Kernel, (str(kernel),))
    return kernel
