"""Gaussian-process regression: all that is asked of the process, before or after a fit."""

from __future__ import annotations

import os
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import validate_data

from mercer._arrays import (
    Array,
    Table,
    allocate,
    as_floats,
    as_matrix,
    as_rows,
    column_names,
    is_sparse,
    view,
)
from mercer._binding import Context, Pointer, decode, ffi, lib
from mercer._estimator import Estimator, seed_from
from mercer._kernel import Kernel
from mercer._kernel_choice import PRECOMPUTED, is_precomputed
from mercer._model import Model

_BLOCK = 1 << 24  # entries of a kernel object's Gram matrix at a time


class GaussianProcess(Estimator):
    """The predicting half of GaussianProcessRegressor."""

    kernel: Any
    kernel_: Any
    noise: float | str | None
    n_targets: int | None

    # A loaded model has these; a fit sets its own.
    _flat_target: bool | None = None  # whether y was a vector
    _gram = False  # whether the C model sees only the Gram matrices of a kernel object
    _points: Table = None  # X, when the C model does not hold it in that form

    def predict(
        self,
        X: Table,
        return_std: bool = False,
        return_cov: bool = False,
        *,
        include_noise: bool = True,
    ) -> Any:
        """The mean at X, with its standard deviation or covariance if asked for.

        These include a WhiteKernel or `noise`, unless `include_noise` is false. Several targets
        are the last axis. Before a fit, the answers are the prior's.
        """
        if return_std and return_cov:
            raise RuntimeError("return_std and return_cov exclude each other: ask for one")
        if not self.__sklearn_is_fitted__():
            return self._predict_prior(X, return_std, return_cov, include_noise)
        X, context = self._new_rows(X), self._context()
        if return_cov:
            query = _Query(self, X, include_noise, square=True)
            size = _count(X), _count(X) * self._model.target_count
            covariance = query.ask(context, lib.mercer_gp_covariance, size, "the covariance")
            mean = self._model.predict(context, query.x)
            return _squeezed(mean), _squeezed(covariance.reshape(_count(X), _count(X), -1))
        step = max(1, _BLOCK // self._model.column_count) if self._gram else _count(X)
        if _count(X) <= step:
            parts = self._predict_block(context, X, return_std, include_noise)
        else:
            blocks = (X[start : start + step] for start in range(0, _count(X), step))
            found = [self._predict_block(context, x, return_std, include_noise) for x in blocks]
            parts = tuple(map(np.concatenate, zip(*found, strict=True)))
        return parts if return_std else parts[0]

    def predict_interval(self, X: Table, level: float = 0.95) -> tuple[Array, Array]:
        """The lower and upper ends of the interval that holds a new measurement."""
        X = self._own_rows(X, "intervals")
        lower, upper = self._model.error_bars(self._context(), X, "lower", "upper", level=level)
        return _squeezed(lower), _squeezed(upper)

    def predict_gradient(self, X: Table, return_variance: bool = False) -> Any:
        """The mean's derivatives, (m, d) or (m, d, t), and if asked for the variance's too."""
        X, context = self._own_rows(X, "gradients"), self._context()
        mean = _squeezed(self._model.gradient(context, X))
        if not return_variance:
            return mean
        return mean, _squeezed(self._model.gradient(context, X, lib.mercer_gp_variance_gradient))

    def predict_components(self, X: Table, return_std: bool = False) -> dict[str, Any]:
        """By name, each summand's share of the mean, or pairs of that and its deviation."""
        X, context = self._own_rows(X, "components"), self._context()
        model, components = self._model, dict[str, Any]()
        names = lib.mercer_gp_component_names(model._pointer)
        while name := names[len(components)]:
            outs = allocate(
                context, (1 + return_std, _count(X), model.target_count), [], "a component"
            )
            views = view(outs[0]), view(outs[1] if return_std else None)
            context.call(lib.mercer_gp_component, model._pointer, len(components), view(X), *views)
            parts = tuple(map(_squeezed, outs))
            components[decode(name)] = parts if return_std else parts[0]
        return components

    def sample_y(
        self,
        X: Table,
        n_samples: int = 1,
        random_state: Any = 0,
        *,
        prior: bool = False,
        include_noise: bool = True,
    ) -> Array:
        """Draws at X, (m, n_samples) or (m, t, n_samples), with the covariance of `predict`.

        With `prior`, they come from the fitted mean function and kernel alone.
        """
        context = self._context()
        context.set_seed(seed_from(random_state))
        if self.__sklearn_is_fitted__():
            query = _Query(self, self._new_rows(X), include_noise, square=True, prior=prior)
            targets = self._model.target_count
            size = query.x.shape[0], n_samples * targets
            draws = query.ask(context, lib.mercer_gp_sample, size, "the draws")
        else:
            covariance, targets = self._prior_spread(X, True, include_noise), self.n_targets or 1
            draws = allocate(context, (len(covariance), n_samples * targets), [], "the draws")
            kernel = Kernel(PRECOMPUTED)
            context.call(
                lib.mercer_gp_sample_kernel, kernel._pointer, view(covariance), view(draws)
            )
        return draws if targets == 1 else draws.reshape(len(draws), -1, targets).swapaxes(1, 2)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, for `mercer.load`, the command line or C."""
        if self._gram:
            raise ValueError(
                f"a model file cannot hold {self.kernel_!r}, which has no expression; pickle this "
                "estimator instead"
            )
        super().save(path)

    def _prior_kernel(self) -> Any:
        raise NotImplementedError

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self._model

    def _takes_vectors(self) -> bool:
        return bool(getattr(self.kernel, "requires_vector_input", True))

    def _new_rows(self, X: Table, growing: bool = False) -> Table:
        if self._gram and not self._takes_vectors():
            return validate_data(self, X, ensure_2d=False, dtype=None, reset=False)
        if not (growing and is_precomputed(self.kernel)):
            X = self._new_data(X)
        return as_matrix(X, "X").astype(np.float64, copy=False) if self._gram else as_rows(X, "X")

    def _own_rows(self, X: Table, purpose: str) -> Table:
        """New rows, for what only the C library's own kernels can give."""
        self._fitted()
        if self._gram:
            raise ValueError(f"{purpose} need an expression, and {self.kernel_!r} has none")
        return self._new_rows(X)

    def _similarities(self, X: Table) -> Array:
        return as_matrix(self.kernel_(X, self._points), "K")

    def _like_y(self, columns: Array) -> Array:
        return columns if self._flat_target is False else _squeezed(columns)

    def _predict_block(
        self, context: Context, X: Table, return_std: bool, include_noise: bool
    ) -> tuple[Array, ...]:
        if not return_std:
            x = self._similarities(X) if self._gram else X
            return (_squeezed(self._model.predict(context, x)),)
        query = _Query(self, X, include_noise, square=False)
        mean = self._model.predict(context, query.x)
        variance = query.ask(context, lib.mercer_gp_variance, mean.shape, "the deviations")
        return _squeezed(mean), _squeezed(np.sqrt(variance, out=variance))

    def _prior_spread(self, X: Table, square: bool, include_noise: bool) -> Array:
        """The covariance before a fit, or its diagonal."""
        kernel = self._prior_kernel()
        if not isinstance(kernel, Kernel):
            vectors = self._takes_vectors()
            dtype = np.float64 if vectors else None
            X = validate_data(self, X, ensure_2d=vectors, dtype=dtype, reset=False)
            return as_floats(_own_values(kernel, X, square, include_noise), "K")
        X = X.astype(np.float64) if column_names(X) else as_rows(X, "X").astype(np.float64)
        noise = self.noise if include_noise and not isinstance(self.noise, str | None) else 0
        return kernel(X) + noise * np.eye(_count(X)) if square else kernel.diag(X) + noise

    def _predict_prior(self, X: Table, return_std: bool, return_cov: bool, noisy: bool) -> Any:
        spread, targets = self._prior_spread(X, return_cov, noisy), self.n_targets or 1
        mean = _squeezed(np.zeros((len(spread), targets)))
        if not (return_std or return_cov):
            return mean
        spread = _squeezed(np.repeat(spread[..., None], targets, axis=-1))
        return mean, spread if return_cov else np.sqrt(spread)


class _Query:
    """A mercer_gp_query, together with all that it points to."""

    def __init__(
        self, process: GaussianProcess, X: Table, noisy: bool, square: bool, prior: bool = False
    ) -> None:
        self._model = process._model
        self.x = process._similarities(X) if process._gram else X
        matrix = view(self.x)
        self._pointer = ffi.new("mercer_gp_query *", (matrix[0],))
        self._pointer.prior, self._pointer.noisy = bool(prior), bool(noisy)
        if process._gram:
            self._own = as_floats(_own_values(process.kernel_, X, square, noisy), "K")
            matrix = view(self._own)
            self._pointer.own = matrix[0]

    def ask(self, context: Context, function: Pointer, shape: tuple[int, ...], what: str) -> Array:
        out = allocate(context, shape, [], what)
        context.call(function, self._model._pointer, self._pointer, view(out))
        return out


def _count(X: Table) -> int:
    """Of rows, also in a sparse matrix."""
    return int(X.shape[0]) if is_sparse(X) else len(X)


def _own_values(kernel: Any, X: Table, square: bool, noisy: bool) -> Any:
    """A kernel object's K(X, X) or its diagonal. Given X twice, it leaves out white noise."""
    if square:
        return kernel(X) if noisy else kernel(X, X)
    if noisy:
        return kernel.diag(X)
    blocks = (X[start : start + 64] for start in range(0, len(X), 64))
    return np.concatenate([np.diagonal(kernel(block, block)) for block in blocks])


def _squeezed(values: Array) -> Array:
    """Without the last axis, if there is one target."""
    return values[..., 0] if values.shape[-1] == 1 else values
