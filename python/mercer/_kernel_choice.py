"""What an estimator's `kernel`, `gamma`, `degree`, `coef0` and `kernel_params` mean."""

import math
import re
import warnings
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, Protocol, TypeAlias

import numpy as np
from sklearn.metrics.pairwise import pairwise_kernels

from mercer._arrays import Array, Table, view
from mercer._binding import Context, ffi, lib
from mercer._kernel import Kernel, resolve
from mercer._model import MercerWarning

# K(X, Y), or K(X, X) for Y = None, where the C model cannot compute it by itself.
GramFunction: TypeAlias = Callable[[Table, Table], Table]

PRECOMPUTED = "precomputed"
OPEN_GAMMA = "0..inf"  # leaves it to the fit


class KernelParameters(Protocol):
    kernel: Any
    gamma: float | None
    degree: float
    coef0: float
    kernel_params: dict[str, Any] | None
    n_jobs: int | None


def choose_kernel(
    parameters: KernelParameters, X: Table, names: list[str] | None
) -> tuple[Kernel, GramFunction | None]:
    """The kernel, and a function for its Gram matrices if the model must be fitted on those."""
    kernel = parameters.kernel
    if not (isinstance(kernel, str) or callable(kernel)):
        raise ValueError(f"kernel is {kernel!r}, but must be a string, a Kernel or a callable")
    if not isinstance(kernel, str | Kernel):
        gram = partial(_scikit_learn_gram, kernel, parameters.kernel_params or {})
        return Kernel(gram), gram

    if isinstance(kernel, str) and (expression := _named_expression(parameters, X.shape[1])):
        return Kernel(expression), None

    kernel = Kernel(kernel)
    if parameters.gamma is not None:
        message = f"gamma is ignored: it applies only to scikit-learn's kernel names, not {kernel}"
        warnings.warn(message, MercerWarning, stacklevel=3)
    if not kernel._functions():
        return kernel, None
    kernel = resolve(kernel, X, names)
    return kernel, partial(_float64_gram, kernel, parameters.n_jobs)


def is_precomputed(kernel: object) -> bool:
    """Whether X holds kernel values, as for "2 * precomputed" but not "rbf[precomputed]"."""
    names = re.findall(r"\[.*?\]|\w+\s*:|\w+", str(kernel))
    return isinstance(kernel, str | Kernel) and PRECOMPUTED in names


def _named_expression(parameters: KernelParameters, column_count: int) -> str | None:
    """Mercer's expression for one of scikit-learn's kernel names."""
    name, gamma = parameters.kernel, parameters.gamma
    if gamma is None:
        gamma = 1 if name == "chi2" else 1 / column_count
    return named_expression(parameters, _number("gamma", gamma, minimum=0))


def scale_gamma(X: Table) -> float:
    """scikit-learn's gamma="scale"."""
    variance = ffi.new("double *")
    Context().call(lib.mercer_matrix_variance, view(X), variance)
    return 1 / (int(X.shape[1]) * float(variance[0])) if variance[0] > 0 else 1.0


def takes_gamma(kernel: object) -> bool:
    names = ("rbf", "laplacian", "chi2", "sigmoid", "poly", "polynomial")
    return isinstance(kernel, str) and kernel in names


def named_expression(parameters: KernelParameters, gamma: float | str) -> str | None:
    """The same with a gamma that is not negative, or OPEN_GAMMA."""
    name = parameters.kernel
    degree = _number("degree", parameters.degree, minimum=0)
    coef0 = _number("coef0", parameters.coef0)
    match name:
        case "linear" | "cosine" | "additive_chi2" | "precomputed":
            return str(name)
        case "rbf" | "laplacian" | "chi2":
            leaf = "laplace_l1" if name == "laplacian" else name
            return f"{leaf}(gamma={gamma})"
        case "sigmoid":
            return f"sigmoid(gamma={gamma}, coef0={coef0})"
        case "poly" | "polynomial":
            is_mercer = degree.is_integer() and degree >= 1 and gamma != 0 and coef0 >= 0
            leaf = "poly" if is_mercer else "power"
            return f"{leaf}(degree={degree}, gamma={gamma}, coef0={coef0})"
    return None


def _number(name: str, value: Any, minimum: float = -math.inf) -> float:
    if not isinstance(value, Real) or not math.isfinite(value) or value < minimum:
        bound = f" of at least {minimum}" if math.isfinite(minimum) else ""
        raise ValueError(f"{name} is {value!r}, but must be a finite number{bound}")
    return float(value)


def _scikit_learn_gram(function: Any, arguments: dict[str, Any], X: Table, Y: Table) -> Table:
    """For a function of two rows, or a Gaussian-process kernel object."""
    X, Y = (None if A is None else A.astype(np.float64, copy=False) for A in (X, Y))
    return pairwise_kernels(X, Y, metric=function, **arguments)


def _float64_gram(kernel: Kernel, n_jobs: int | None, X: Table, Y: Table) -> Array:
    return kernel(X.astype(np.float64, copy=False), Y, n_jobs=n_jobs)
