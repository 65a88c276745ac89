"""Kernel ridge regression."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from mercer._arrays import Array, Table, as_matrix
from mercer._binding import Context, ffi, lib
from mercer._estimator import Estimator, penalties, row_weights, target_names
from mercer._kernel import Kernel
from mercer._kernel_choice import PRECOMPUTED, GramFunction, choose_kernel, is_precomputed
from mercer._model import Dataset, Model, doubles

_BLOCK = 1 << 24  # entries of a temporary matrix in predict


class KernelRidge(MultiOutputMixin, RegressorMixin, Estimator):  # type: ignore[misc]
    """Kernel ridge regression: a drop-in for scikit-learn's, with float64 answers for any input.

    Parameters
    ----------
    alpha : float or array-like of shape (n_targets,), default=1
        The penalty, 0 or more.
    kernel : str, Kernel or callable, default="linear"
        One of scikit-learn's names, with its meaning there; a Mercer expression or `Kernel`; a
        function of two rows; or a scikit-learn Gaussian-process kernel. Lengths that an
        expression leaves open are tuned by the leave-one-out error.
    gamma : float, default=None
    degree : float, default=3
    coef0 : float, default=1
        The parameters of scikit-learn's named kernels. No gamma means 1 / n_features.
    kernel_params : dict, default=None
        Keyword arguments for a function of two rows.
    fit_intercept : bool, default=False
        Whether to add a constant that is not penalised.
    device : str, default="cpu"
    n_jobs : int, default=None
        The number of threads. None uses every core.
    verbose : bool, default=False
        Whether to show progress on standard error.

    Attributes
    ----------
    dual_coef_, intercept_, X_fit_, kernel_, residual_, report_
        See each property.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    # A loaded model has these; a fit sets its own.
    _flat_target: bool | None = None  # whether y was a vector
    _gram: GramFunction | None = None  # set when the C model sees only Gram matrices
    _kernel: Kernel | None = None  # the kernel behind _gram
    _points: Table = None  # X, when the C model does not hold it in that form

    def __init__(
        self,
        alpha: ArrayLike = 1,
        *,
        kernel: str | Kernel | Callable[..., Any] = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        fit_intercept: bool = False,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.alpha = alpha
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.fit_intercept = fit_intercept
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Table, y: Table, sample_weight: Table = None) -> KernelRidge:
        """Fits to X (n, d), or a precomputed Gram matrix (n, n), and y (n,) or (n, t)."""
        context, y_names = self._context(), target_names(y)
        X, y = self._training_data(X, y)
        weights, names = row_weights(sample_weight, len(y)), self._column_names()
        alphas = doubles(penalties(self.alpha, y))
        options = self._options(alphas)

        kernel, self._gram = choose_kernel(self, X, names)
        kernel, x, names = self._training_input(context, kernel, X, y, names)
        data = Dataset(x, y, weights, names, y_names)
        fit = lib.mercer_kernel_ridge_fit
        self._adopt(Model(context, fit, kernel._pointer, data.pointer, options))
        return self

    def predict(self, X: Table) -> Array:
        """Predicts for X (m, d), or for precomputed similarities (m, n) to the training rows."""
        model, X, context = self._fitted(), self._new_data(X), self._context()
        if not self._gram:
            return self._per_target(model.predict(context, X))
        step, parts = max(1, _BLOCK // model.column_count), []
        for start in range(0, X.shape[0], step):
            block = self._gram(X[start : start + step], self._points)
            parts.append(model.predict(context, as_matrix(block, "X")))
        return self._per_target(np.concatenate(parts))

    def predict_gradient(self, X: Table) -> Array:
        """The predictions' derivatives with respect to X: (m, d), or (m, d, t) like y."""
        model, X = self._fitted(), self._new_data(X)
        if self._gram:
            raise ValueError("gradients need a kernel expression")
        return self._per_target(model.gradient(self._context(), X))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, for `mercer.load`, the command line or C."""
        if self._gram:
            raise ValueError(
                "a model file cannot hold a kernel that is Python code; pickle this estimator"
            )
        super().save(path)

    @property
    def dual_coef_(self) -> Array:
        """The weight of each training row, (n,) or (n, t) like y. Read-only."""
        return self._per_target(self._fitted().array("coefficients"))

    @property
    def weights_(self) -> Array:
        """The weight of each feature, (p,) or (p, t), for a kernel that has few features."""
        if "rank" not in self.report_:
            raise AttributeError("weights_ needs a kernel of finite rank, with few features")
        return self._per_target(self._fitted().array("weights"))

    @property
    def intercept_(self) -> float | Array:
        """The constant, or one for each target. It is 0 without `fit_intercept`."""
        return self._per_target(self._fitted().array("intercepts"))[0]  # type: ignore[no-any-return]

    @property
    def X_fit_(self) -> Table:
        """The training rows, or the precomputed Gram matrix. Model files leave the latter out."""
        model = self._fitted()
        if self._points is None and not is_precomputed(self.kernel_):
            return model.rows("points")
        return self._points

    @property
    def kernel_(self) -> Kernel:
        """The kernel that was used, with every scale filled in."""
        expression = self.report_["kernel"]
        return self._kernel or Kernel(expression)

    @property
    def residual_(self) -> float:
        """The relative residual of the linear system that the fit solved."""
        return float(self.report_["residual"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = is_precomputed(self.kernel)
        return tags

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        report = model.report()
        alpha = report.get("lambda")
        return {
            "alpha": model.array("lambdas")[0].copy() if alpha is None else alpha,
            "kernel": Kernel(report["kernel"]),
            "fit_intercept": report["intercept"],
        }

    def _training_input(
        self, context: Context, kernel: Kernel, X: Table, y: Array, names: list[str] | None
    ) -> tuple[Kernel, Table, list[str] | None]:
        """The kernel, inputs and names for the C model. Keeps what it will not."""
        self._kernel, self._flat_target = kernel if self._gram else None, y.ndim == 1
        if self._gram:
            context.check_memory(8 * len(y) ** 2, "the Gram matrix")
            kernel, x, names = Kernel(PRECOMPUTED), as_matrix(self._gram(X, None), "K"), None
            self._points = X.copy()
        else:
            x = X
            self._points = X if is_precomputed(kernel) else None
        return kernel, x, names

    def _flag(self, name: str) -> bool:
        value = getattr(self, name)
        if not isinstance(value, bool | np.bool_):
            raise ValueError(f"{name} is {value!r}, but must be True or False")
        return bool(value)

    def _options(self, alphas: Any) -> Any:
        options = ffi.new("mercer_kernel_ridge_options *")
        lib.mercer_kernel_ridge_options_init(options, ffi.sizeof(options[0]))
        options.intercept = self._flag("fit_intercept")
        options.scale = lib.MERCER_SCALE_NONE
        if len(alphas) == 1:
            setattr(options, "lambda", alphas[0])
        else:
            options.target_lambdas = alphas
        return options

    def _per_target(self, columns: Array) -> Array:
        flat = columns.shape[-1] == 1 if self._flat_target is None else self._flat_target
        return columns[..., 0] if flat else columns
