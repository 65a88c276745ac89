"""The evidence of a scikit-learn kernel object, in the terms of that object's theta."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy.optimize import minimize
from sklearn.exceptions import ConvergenceWarning

from mercer._arrays import Array, as_matrix, view
from mercer._binding import Context, Pointer, ffi, lib
from mercer._kernel import Kernel
from mercer._model import doubles
from mercer._sklearn_kernels import Quantity, translate

_End: TypeAlias = tuple[Array, float, bool]  # of a search: theta, its evidence, and convergence


class Evidence:
    """Of targets y (n, t) at x (n, d), with the variance `alpha` added to each row's noise."""

    def __init__(self, context: Context, x: Array, y: Array, alpha: float | Array) -> None:
        self._context, self._x, self._y = context, x, y.reshape(len(y), -1)
        self._alpha = np.broadcast_to(np.asarray(alpha, dtype=np.float64), len(y))

    def value(self, kernel: Any) -> float:
        value = ffi.new("double *")
        _Problem(self, kernel).call(lib.mercer_evidence_evaluate, value, ffi.NULL)
        return float(value[0])

    def value_and_gradient(self, kernel: Any) -> tuple[float, Array]:
        problem, value = _Problem(self, kernel), ffi.new("double *")
        slopes = ffi.new("double[]", problem.count)
        problem.call(lib.mercer_evidence_evaluate, value, slopes)
        gradient = np.zeros(kernel.n_dims)
        for k, quantity in enumerate(problem.values):
            np.add.at(gradient, list(quantity.indices), slopes[k])
        for noise in problem.noises:
            share = noise.value / problem.free_noise
            np.add.at(gradient, list(noise.indices), share * slopes[problem.count - 1])
        return float(value[0]), gradient

    def maximise(self, kernel: Any, restarts: int = 0, seed: int = 0) -> tuple[Any, float]:
        """A copy of the kernel with the best theta, and its evidence."""
        if kernel.n_dims == 0:
            return kernel.clone_with_theta(kernel.theta), self.value(kernel)
        with np.errstate(divide="ignore"):  # a value or a bound may be 0
            bounds = kernel.bounds
            start = np.clip(kernel.theta, *bounds.T)
        kernel = kernel.clone_with_theta(start)
        self._context.set_seed(seed)
        theta, value, converged = self._search(kernel, start, restarts, seed)
        if not converged and np.isfinite(value):
            message = "the search for the kernel's parameters stopped before it converged"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return kernel.clone_with_theta(np.clip(theta, *bounds.T)), value

    def maximise_with(self, optimizer: Any, kernel: Any, restarts: int, seed: int) -> Any:
        """A copy of the kernel with the best theta that a user's optimizer finds."""
        loss = partial(self._loss, kernel)
        starts = _starts(kernel.theta, kernel.bounds, restarts, seed)
        ends = (optimizer(loss, start, bounds=kernel.bounds) for start in starts)
        return kernel.clone_with_theta(min(ends, key=lambda end: end[1])[0])

    def _loss(self, kernel: Any, theta: Array, eval_gradient: bool = True) -> Any:
        if not eval_gradient:
            return -self.value(kernel.clone_with_theta(theta))
        value, gradient = self.value_and_gradient(kernel.clone_with_theta(theta))
        return -value, -gradient

    def _search(self, kernel: Any, start: Array, restarts: int, seed: int) -> _End:
        problem = _Problem(self, kernel, bounded=True)
        if not problem.has_ties():
            return problem.maximise(start, restarts)
        # An expression cannot say that two of its values are one parameter, so SciPy searches.
        bounds = kernel.bounds
        # A periodic kernel's length has a floor, which rounding must not cross.
        for quantity in translate(kernel, self._x.shape[1]).values:
            if len(quantity.indices) == 1 and quantity.bounds[0] > 0:
                bounds[quantity.indices[0], 0] = np.log(quantity.bounds[0]) + 1e-12
        return self._search_by_scipy(kernel, bounds, restarts, seed)

    def _search_by_scipy(self, kernel: Any, bounds: Array, restarts: int, seed: int) -> _End:
        loss, starts = partial(self._loss, kernel), _starts(kernel.theta, bounds, restarts, seed)
        ends = (minimize(loss, s, method="L-BFGS-B", jac=True, bounds=bounds) for s in starts)
        best = min(ends, key=lambda end: end.fun)
        return best.x, -float(best.fun), bool(best.success)


class GramEvidence(Evidence):
    """The same for an object with no expression, from its Gram matrix and that one's gradient."""

    def value(self, kernel: Any) -> float:
        return self._of_gram(kernel(self._x), None)

    def value_and_gradient(self, kernel: Any) -> tuple[float, Array]:
        gram, slopes = kernel(self._x, eval_gradient=True)
        weights = np.empty(np.shape(gram))
        return self._of_gram(gram, weights), np.einsum("ij,ijk->k", weights, slopes)

    def _search(self, kernel: Any, start: Array, restarts: int, seed: int) -> _End:
        return self._search_by_scipy(kernel, kernel.bounds, restarts, seed)

    def _of_gram(self, gram: Any, weights: Array | None) -> float:
        gram, noise, value = as_matrix(gram, "K"), doubles(self._alpha), ffi.new("double *")
        x, y = view(gram), view(self._y)
        problem = ffi.new("mercer_evidence_problem *", (ffi.NULL, x[0], y[0], noise))
        self._context.call(lib.mercer_evidence_of_gram, problem, value, view(weights))
        return float(value[0])


def _starts(theta: Array, bounds: Array, restarts: int, seed: int) -> list[Array]:
    random = np.random.default_rng(seed)
    return [theta, *(np.asarray(random.uniform(*bounds.T)) for _ in range(restarts))]


class _Problem:
    """A kernel object at its current theta, as the C library takes it."""

    def __init__(self, evidence: Evidence, kernel: Any, *, bounded: bool = False) -> None:
        self._evidence = evidence
        translation = translate(kernel, evidence._x.shape[1])
        self._kernel = Kernel(translation.expression(free=True, bounded=bounded))
        self.values = [value for value in translation.values if value.indices]
        self.noises = [noise for noise in translation.noises if noise.indices and noise.value]
        self.free_noise = sum(noise.value for noise in self.noises)
        self.count = len(self.values) + bool(self.noises)
        self._fixed_noise = sum(noise.value for noise in translation.noises if not noise.indices)
        self._noise_bounds = self.noises[0].bounds if bounded and self.noises else (0, 0)

    def has_ties(self) -> bool:
        """Whether the library's parameters fail to match theta's one to one."""
        used = [set(quantity.indices) for quantity in self._quantities()]
        one_each = len(used) == sum(map(len, used)) == len(set().union(*used))
        return len(self.noises) > 1 or not one_each

    def maximise(self, start: Array, restarts: int) -> _End:
        logs = ffi.new("double[]", self.count)
        value, converged = ffi.new("double *"), ffi.new("bool *")
        self.call(lib.mercer_evidence_maximise, restarts, logs, value, converged)
        theta = start.copy()
        for k, quantity in enumerate(self._quantities()):
            theta[quantity.indices[0]] += (logs[k] - np.log(quantity.value)) / len(quantity.indices)
        return theta, float(value[0]), bool(converged[0])

    def call(self, function: Callable[..., Pointer], *arguments: object) -> None:
        evidence = self._evidence
        row_noise = evidence._alpha + self._fixed_noise
        x, y = view(evidence._x), view(evidence._y)
        noise = ffi.from_buffer("double[]", row_noise)
        fields = (x[0], y[0], noise, self.free_noise, *self._noise_bounds, self.count)
        problem = ffi.new("mercer_evidence_problem *", (self._kernel._pointer, *fields))
        evidence._context.call(function, problem, *arguments)

    def _quantities(self) -> list[Quantity]:
        return self.values + self.noises
