"""Mercer's condition."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from mercer._arrays import Array, Table, as_matrix, as_rows, borrow, column_names, view
from mercer._binding import Context, Pointer, decode, lib, make_options
from mercer._kernel import BlockFunction, Kernel, resolve

_VERDICTS = ("valid", "valid within rounding", "not a kernel")


class KernelCheck:
    """What `check_kernel` found. It is true if `is_psd` is, and prints as its summary.

    Attributes
    ----------
    verdict : str
        "valid", "valid within rounding" or "not a kernel".
    is_psd : bool
        Whether it is one of the first two.
    proven : bool
        False if a kernel passed only on a sample, which proves nothing about other points.
    summary : str
        The verdict and its grounds.
    witness : ndarray of shape (n,) or None
        A unit vector c whose c'Kc, which is `value`, lies below -`tolerance`.
    asymmetric_entry : (int, int) or None
        An entry that differs from its mirror image. There is then no witness.
    points : ndarray of shape (n, d) or None
        The counter-example that a search found.
    kernel : str or None
        The kernel that was evaluated, with its scales filled in.
    """

    def __init__(self, run: Callable[[bool], Pointer]) -> None:
        self._run, found = run, run(False)
        self.verdict = _VERDICTS[found.verdict]
        self.is_psd: bool = found.verdict != lib.MERCER_NOT_A_KERNEL
        self.proven: bool = found.proven
        self.summary = decode(found.summary)
        self.kernel = decode(found.kernel) if found.kernel else None
        self.asymmetric_entry = (found.row, found.column) if found.row >= 0 else None
        self.witness = borrow(found.witness)[:, 0].copy() if found.witness.rows else None
        self.points = borrow(found.points).copy() if found.points.rows else None
        self.value: float = found.value
        self.tolerance: float = found.tolerance

    @cached_property
    def min_eigenvalue(self) -> float:
        """Computed when first read, from the input as it is then. NaN without a symmetric K."""
        return float(self._run(True).min_eigenvalue)

    def __bool__(self) -> bool:
        return self.is_psd

    def __str__(self) -> str:
        return self.summary

    def __repr__(self) -> str:
        return f"<KernelCheck: {self.summary}>"


def check_kernel(
    K: Table | str | Kernel | BlockFunction,
    X: Table = None,
    *,
    rounding: float | None = None,
    digits: int | None = None,
    n_columns: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
) -> KernelCheck:
    """Tells whether a matrix or a function of two points is a kernel.

    Parameters
    ----------
    K : array-like of shape (n, n), str, Kernel or callable
        A matrix, or anything that `Kernel` takes.
    X : array-like of shape (n, d), default=None
        The points on which to judge a kernel. Without them, a counter-example is sought.
    rounding : float, default=None
        The most that an entry may be off by: 0.0005 for three decimals.
    digits : int, default=None
        The significant digits that entries were rounded to.
    n_columns : int, default=None
        Of the points in a search. None tries several numbers of them.
    seed : int, default=0
        For the search.
    n_jobs : int, default=None
    """
    settings = {"rounding": rounding, "digits": digits, "columns": n_columns}
    if not (isinstance(K, str) or callable(K)):
        if X is not None:
            raise ValueError("X is for checking a kernel, but K is a matrix")
        return KernelCheck(partial(_run, None, as_matrix(K, "K"), settings, seed, n_jobs))
    kernel, x = Kernel(K), None if X is None else as_rows(X, "X")
    if x is not None and (names := column_names(X)):
        kernel = resolve(kernel, x, names)
    return KernelCheck(partial(_run, kernel, x, settings, seed, n_jobs))


def _run(
    kernel: Kernel | None,
    x: Array | None,
    settings: dict[str, Any],
    seed: int,
    n_jobs: int | None,
    eigenvalues: bool,
) -> Pointer:
    context = Context(n_jobs)
    context.set_seed(seed)
    options = make_options("check", {**settings, "eigenvalues": eigenvalues})
    if kernel is None:
        return context.create("mercer_check", lib.mercer_check_matrix, view(x), options)
    arguments = kernel._pointer, view(x), options
    return context.create("mercer_check", lib.mercer_check_kernel, *arguments)
