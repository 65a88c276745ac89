"""Least squares and ridge regression."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from mercer._arrays import Array, Table, allocate, as_rows, view
from mercer._binding import Pointer, ffi, lib
from mercer._estimator import Estimator, penalties, row_weights, target_names
from mercer._kernel import Kernel
from mercer._model import Dataset, Model, doubles

Basis: TypeAlias = str | Kernel | Callable[[Table], Table] | None

_DEFAULT_TOL = 1e-6
_SOLVERS = ("auto", "svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs")


class LinearModel(RegressorMixin, Estimator):  # type: ignore[misc]
    """What the linear models share: the basis, predictions with error bars, and the weights."""

    basis: Basis
    fit_intercept: bool
    standardize: bool

    _switches: ClassVar[tuple[str, ...]] = ("fit_intercept", "standardize")
    _flat_target: bool | None = None  # whether y was a vector; a loaded model does not know
    _function: Callable[[Table], Table] | None = None  # a basis that is Python code

    def fit(self, X: Table, y: Table, sample_weight: Table = None) -> LinearModel:
        """Fits to X (n, d) and y (n,) or (n, t). Neither is changed."""
        for name in self._switches:
            if not isinstance(getattr(self, name), bool | np.bool_):
                raise ValueError(f"{name} is {getattr(self, name)!r}, but must be True or False")
        context, y_names = self._context(), target_names(y)
        X, y = self._training_data(X, y)
        self._flat_target = y.ndim == 1
        basis = self._choose_basis()
        names = None if self._function else self._column_names()
        data = Dataset(self._features(X), y, row_weights(sample_weight, len(y)), names, y_names)
        fit, options, *held = self._problem(y)
        options.intercept = bool(self.fit_intercept)
        options.scale = lib.MERCER_SCALE_STANDARD if self.standardize else lib.MERCER_SCALE_NONE
        model = Model(context, fit, basis, data.pointer, options)
        del held  # what the options pointed to
        self._adopt(model)
        return self

    def predict(self, X: Table, return_std: bool = False) -> Any:
        """Predicts for X (m, d); and with `return_std`, a new measurement's standard deviation."""
        if return_std:
            return self._error_bars(X, "mean", "std_y")
        model = self._fitted()
        return self._per_target(model.predict(self._context(), self._features(self._new_data(X))))

    def predict_std(self, X: Table) -> Array:
        """The standard deviation of the function's value, which leaves out the noise."""
        return self._error_bars(X, "std_f")[0]

    def predict_interval(self, X: Table, level: float = 0.95) -> tuple[Array, ...]:
        """The bounds that hold a new measurement with this probability."""
        return self._error_bars(X, "lower", "upper", level=level)

    def coef_interval(self, level: float = 0.95) -> tuple[Array, ...]:
        """The lower and upper bounds for `coef_` at this confidence."""
        model = self._fitted()
        bounds = np.empty((2, len(model.array("theta")), model.target_count))
        self._context().call(lib.mercer_linear_intervals, model._pointer, level, *map(view, bounds))
        return tuple(self._per_target(bound[1:]).T for bound in bounds)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, for `mercer.load`, the command line or C."""
        if self._function:
            raise ValueError("a model file cannot hold a basis that is Python code; pickle instead")
        super().save(path)

    @property
    def coef_(self) -> Array:
        """The weights, (p,) or (t, p), for the columns in their own units. Read-only."""
        return self._per_target(self._array("weights")).T

    @property
    def intercept_(self) -> Any:
        """The constant, or one for each target."""
        intercepts = self._array("intercepts")
        return self._per_target(intercepts)[0] if self.fit_intercept or intercepts.any() else 0.0

    @property
    def coef_std_(self) -> Array:
        """The standard errors of `coef_`."""
        return self._per_target(self._array("standard_errors")[1:]).T

    @property
    def intercept_std_(self) -> Any:
        """The standard error of `intercept_`."""
        return self._per_target(self._array("standard_errors"))[0]

    @property
    def sigma_(self) -> Array:
        """The covariance of `coef_`, (p, p) or (t, p, p). It is computed when asked for."""
        self._array("noises")
        model, context, size = self._fitted(), self._context(), len(self._array("theta"))
        out = allocate(context, (model.target_count, size, size), [], "the covariance")
        for target, covariance in enumerate(out):
            context.call(lib.mercer_linear_covariance, model._pointer, target, view(covariance))
        return out[0, 1:, 1:] if self._is_flat() else out[:, 1:, 1:]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _problem(self, y: Array) -> tuple[Any, ...]:
        """The C function that fits, its options, and whatever they point to."""
        raise NotImplementedError

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        report = model.report()
        return {
            "basis": f"poly:{report['degree']}" if "degree" in report else report.get("kernel"),
            "fit_intercept": report["intercept"],
            "standardize": report["scale"] == "standard",
        }

    def _choose_basis(self) -> Pointer:
        basis, self._function = ffi.new("mercer_basis *"), None
        if isinstance(self.basis, str) and self.basis.startswith("poly:"):
            if not re.fullmatch(r"poly:[1-9][0-9]{0,8}", self.basis):
                raise ValueError(f"basis is {self.basis!r}, but poly:D needs a whole D above 0")
            basis.degree = int(self.basis.removeprefix("poly:"))
        elif isinstance(self.basis, str | Kernel):
            self._kernel = Kernel(self.basis)  # the model may call back through it
            basis.kernel = self._kernel._pointer
        elif callable(self.basis):
            self._function = self.basis
        elif self.basis is not None:
            raise ValueError(f"basis is {self.basis!r}, but must be text, a Kernel or a function")
        return basis

    def _features(self, X: Table) -> Table:
        if not self._function:
            return X
        features = as_rows(self._function(X), "the basis's result")
        if features.shape[0] != X.shape[0]:
            raise ValueError(f"the basis returned {features.shape[0]} rows for {X.shape[0]}")
        return features

    def _error_bars(self, X: Table, *wanted: str, level: float = 0.95) -> tuple[Array, ...]:
        model, x = self._fitted(), self._features(self._new_data(X))
        bars = model.error_bars(self._context(), x, *wanted, level=level)
        return tuple(map(self._per_target, bars))

    def _array(self, name: str) -> Array:
        model = self._fitted()
        try:
            return model.array(name)
        except ValueError as error:
            raise AttributeError(str(error)) from None

    def _is_flat(self) -> bool:
        return self._model.target_count == 1 if self._flat_target is None else self._flat_target

    def _per_target(self, columns: Array) -> Array:
        return columns[:, 0] if self._is_flat() else columns

    def _number(self, name: str, *, above_zero: bool = False, kind: type = Real) -> float:
        """A parameter that must be finite and not negative."""
        value: Any = getattr(self, name)
        in_range = float(value) > 0 if isinstance(value, Real) and above_zero else True
        if not (isinstance(value, kind) and in_range and 0 <= float(value) < np.inf):  # type: ignore[arg-type]
            noun = "a whole number" if kind is Integral else "a finite number"
            bound = "above 0" if above_zero else "of 0 or more"
            raise ValueError(f"{name} is {value!r}, but must be {noun} {bound}")
        return float(value)  # type: ignore[arg-type]


def _linear_options(positive: bool) -> Pointer:
    options = ffi.new("mercer_linear_options *")
    lib.mercer_linear_options_init(options, ffi.sizeof(options[0]))
    options.positive = bool(positive)
    return options


class LinearRegression(MultiOutputMixin, LinearModel):  # type: ignore[misc]
    """Least squares: a drop-in for scikit-learn's, whose rank does not depend on units.

    Parameters
    ----------
    fit_intercept : bool, default=True
    copy_X : bool, default=True
        Has no effect: X is never changed.
    tol : float, default=1e-6
        The default decides the rank at the level of rounding. With any other, a feature adds no
        rank if the others explain all but this fraction of its spread.
    n_jobs : int, default=None
        The number of threads. None uses every core.
    positive : bool, default=False
        Whether to allow no negative weights.
    basis : str, Kernel or callable, default=None
        The features: "poly:D" for monomials up to a total degree, a kernel for its feature map, or
        a function from rows (m, d) to features (m, p). None is the columns themselves.
    standardize : bool, default=False
        Whether the basis sees columns of mean 0 and standard deviation 1.
    device : str, default="cpu"
    verbose : bool, default=False
        Whether to show progress on standard error.

    Attributes
    ----------
    coef_, intercept_, coef_std_, intercept_std_, sigma_, rank_, singular_, report_
        See each property.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    _switches = (*LinearModel._switches, "copy_X", "positive")

    def __init__(
        self,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        tol: float = _DEFAULT_TOL,
        n_jobs: int | None = None,
        positive: bool = False,
        basis: Basis = None,
        standardize: bool = False,
        device: str = "cpu",
        verbose: int = False,
    ) -> None:
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.tol = tol
        self.n_jobs = n_jobs
        self.positive = positive
        self.basis = basis
        self.standardize = standardize
        self.device = device
        self.verbose = verbose

    @property
    def rank_(self) -> int:
        """The rank of the features, once centred if there is an intercept."""
        if "rank" not in self.report_:
            raise AttributeError("a fit with positive=True has no rank_ or singular_")
        return int(self.report_["rank"])

    @property
    def singular_(self) -> Array:
        """Their singular values, falling. They are computed when asked for."""
        report = self.report_
        out = np.zeros((1, min(report["rows"], report["features"])))
        if self.rank_:
            self._context().call(lib.mercer_linear_singular_values, self._model._pointer, view(out))
        return out.ravel()

    def _problem(self, y: Array) -> tuple[Any, ...]:
        options = _linear_options(self.positive)
        if self._number("tol") != _DEFAULT_TOL:
            options.cutoff = self.tol
        return lib.mercer_least_squares_fit, options

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return {**super()._parameters_of(model), "positive": model.report()["positive"]}


class Ridge(MultiOutputMixin, LinearModel):  # type: ignore[misc]
    """Ridge regression: a drop-in for scikit-learn's, with exact float64 answers for any solver.

    Parameters
    ----------
    alpha : float, array-like of shape (n_targets,) or "auto", default=1.0
        The penalty, 0 or more. "auto" chooses each target's by generalised cross-validation.
    copy_X, max_iter, tol, solver, random_state
        Accepted as in scikit-learn. They have no effect: the method follows from the data.
    fit_intercept, positive, basis, standardize, device, n_jobs, verbose
        As in `LinearRegression`.
    error_bars : bool, default=False
        Whether to keep the p x p numbers that standard errors and intervals need.
    store_dual_coef : bool, default=False
        Whether to find `dual_coef_`, which takes another pass over X.

    Attributes
    ----------
    coef_, intercept_, alpha_, dual_coef_, n_iter_, solver_, report_
        See each property. With `error_bars`, also coef_std_, intercept_std_ and sigma_.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    _switches = (*LinearRegression._switches, "error_bars", "store_dual_coef")

    def __init__(
        self,
        alpha: ArrayLike = 1.0,
        *,
        fit_intercept: bool = True,
        copy_X: bool = True,
        max_iter: int | None = None,
        tol: float = 1e-4,
        solver: str = "auto",
        positive: bool = False,
        random_state: Any = None,
        basis: Basis = None,
        standardize: bool = False,
        error_bars: bool = False,
        store_dual_coef: bool = False,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.alpha = alpha
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.max_iter = max_iter
        self.tol = tol
        self.solver = solver
        self.positive = positive
        self.random_state = random_state
        self.basis = basis
        self.standardize = standardize
        self.error_bars = error_bars
        self.store_dual_coef = store_dual_coef
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def alpha_(self) -> Any:
        """The penalty that was used, or one for each target."""
        return self._per_target(self._array("lambdas"))[0]

    @property
    def dual_coef_(self) -> Array:
        """The weight of each training row, (n,) or (n, t): the features' weights are Phi.T @ it."""
        return self._per_target(self._array("coefficients"))

    @property
    def n_iter_(self) -> Array | None:
        """For each target, 1 plus the steps of refinement; None for "svd" and the like."""
        steps = 1 + self.report_["steps"]
        counted = self.solver not in ("svd", "cholesky", "sparse_cg")
        return np.full(self._model.target_count, steps) if counted else None

    @property
    def solver_(self) -> str:
        """As scikit-learn would name it. `report_` has the method that was used."""
        self._fitted()
        return self.solver if self.solver != "auto" else "lbfgs" if self.positive else "cholesky"

    @property
    def intercept_(self) -> Any:
        """The constant, or one for each column of y."""
        intercept = super().intercept_
        column = self._flat_target is False and self.fit_intercept
        return np.atleast_1d(intercept) if column else intercept

    def _is_flat(self) -> bool:
        return self._model.target_count == 1

    def _problem(self, y: Array) -> tuple[Any, ...]:
        self._number("tol")
        if self.max_iter is not None:
            self._number("max_iter", above_zero=True, kind=Integral)
        if self.solver not in _SOLVERS:
            raise ValueError(f"solver is {self.solver!r}, but must be one of {_SOLVERS}")
        options = _linear_options(self.positive)
        options.error_bars, options.alpha = bool(self.error_bars), bool(self.store_dual_coef)
        automatic = isinstance(self.alpha, str) and self.alpha == "auto"
        alphas = [] if automatic else doubles(penalties(self.alpha, y))
        if len(alphas) == 1:
            setattr(options, "lambda", alphas[0])
        elif not automatic:
            options.target_lambdas = alphas
        return lib.mercer_ridge_fit, options, alphas

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        report = model.report()
        return {
            **super()._parameters_of(model),
            "alpha": report["lambda"],
            "positive": report["positive"],
            "error_bars": report["error-bars"],
            "store_dual_coef": report["alpha"],
        }
