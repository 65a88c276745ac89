"""Gaussian-process regression: the estimator and its fit."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin, clone
from sklearn.gaussian_process import kernels
from sklearn.utils.validation import validate_data

from mercer._arrays import Array, Table, allocate, as_floats, as_matrix, view
from mercer._binding import Context, Pointer, ffi, lib
from mercer._estimator import seed_from, target_names
from mercer._evidence import Evidence, GramEvidence
from mercer._gp_posterior import GaussianProcess
from mercer._kernel import Kernel, kernel_of
from mercer._kernel_choice import PRECOMPUTED, is_precomputed
from mercer._model import Dataset, Model, doubles
from mercer._sklearn_kernels import UntranslatableError, translate

_JITTER = 1e-10  # scikit-learn's default alpha
_SEARCH = "fmin_l_bfgs_b"
_MEANS = {
    "zero": lib.MERCER_MEAN_ZERO,
    "constant": lib.MERCER_MEAN_CONSTANT,
    "linear": lib.MERCER_MEAN_LINEAR,
}
_DERIVED = ("kernel_", "L_", "alpha_")


class GaussianProcessRegressor(MultiOutputMixin, RegressorMixin, GaussianProcess):  # type: ignore[misc]
    """Gaussian-process regression: a drop-in for scikit-learn's, which also takes expressions.

    Parameters
    ----------
    kernel : scikit-learn kernel object, str or Kernel, default=None
        None is ``ConstantKernel() * RBF()``, or "rbf" if `noise` or `mean` is given. In an
        expression, what is left open is tuned, with an amplitude for each summand.
    alpha : float or array-like of shape (n_samples,), default=1e-10
        The known noise variance of the training rows. Predicted deviations leave it out.
    optimizer : "fmin_l_bfgs_b", callable or None, default="fmin_l_bfgs_b"
        Mercer's own search, a function as in scikit-learn (for kernel objects), or no tuning.
    n_restarts_optimizer : int, default=0
    normalize_y : bool, default=False
    copy_X_train : bool, default=True
    n_targets : int, default=None
    random_state : int or RandomState, default=None
        As in scikit-learn.
    noise : float or "auto", default=None
        For an expression, what a WhiteKernel is to a kernel object: a variance that predicted
        deviations include. None is "auto", unless `alpha` is given or `optimizer` is None.
    mean : {"zero", "constant", "linear"}, default="zero"
        For an expression, the mean function. Its uncertainty is in the predicted deviations.
    device : str, default="cpu"
    n_jobs : int, default=None
        The number of threads. None uses every core.
    verbose : bool, default=False
        Whether to show progress on standard error.

    Attributes
    ----------
    kernel_, noise_, X_train_, y_train_, L_, alpha_, log_marginal_likelihood_value_, report_
        See each property.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    _targets: Table = None  # y, if it is not to be copied
    _source: Kernel | None = None  # keeps alive any callback that the model uses

    def __init__(
        self,
        kernel: Any = None,
        *,
        alpha: ArrayLike = _JITTER,
        optimizer: str | Callable[..., Any] | None = _SEARCH,
        n_restarts_optimizer: int = 0,
        normalize_y: bool = False,
        copy_X_train: bool = True,
        n_targets: int | None = None,
        random_state: Any = None,
        noise: float | str | None = None,
        mean: str = "zero",
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.kernel = kernel
        self.alpha = alpha
        self.optimizer = optimizer
        self.n_restarts_optimizer = n_restarts_optimizer
        self.normalize_y = normalize_y
        self.copy_X_train = copy_X_train
        self.n_targets = n_targets
        self.random_state = random_state
        self.noise = noise
        self.mean = mean
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Table, y: Table) -> GaussianProcessRegressor:
        """Tunes and fits to X (n, d), or the objects that a kernel takes, and y (n,) or (n, t)."""
        self._check_parameters()
        self._forget_derived()
        context, y_names = self._context(), target_names(y)
        X, y = self._rows_and_targets(X, y)
        self._flat_target, self._gram = y.ndim == 1, False
        options, row_noise = self._options(), self._row_noise(self.alpha, len(y))
        units = _units(y) if self.normalize_y else None
        if units:
            pointers = [doubles(values) for values in units]
            options.target_means, options.target_scales = pointers

        if self._takes_expression():
            context.set_seed(seed_from(self.random_state) if self.n_restarts_optimizer else 0)
            kernel, x = self._prior_kernel(), X
        else:
            scaled = (y - units[0]) / units[1] if units else y
            kernel, x, options.noise = self._fit_object(context, X, scaled, row_noise)
        keeps_rows = self._gram or is_precomputed(kernel) or not self.copy_X_train
        self._points = (X.copy() if self.copy_X_train else X) if keeps_rows else None
        self._targets = None if self.copy_X_train or units else y
        self._source = kernel if kernel._functions() else None

        noises = ffi.NULL if row_noise is None else doubles(row_noise)
        options.row_noise = noises
        data = Dataset(x, y, None, None if self._gram else self._column_names(), y_names)
        self._adopt(_fitted(context, lib.mercer_gp_fit, kernel._pointer, data.pointer, options))
        return self

    def add_rows(
        self, X: Table, y: Table, alpha: ArrayLike | None = None
    ) -> GaussianProcessRegressor:
        """A new estimator with these rows too, in O(n²) time each. Nothing is tuned again.

        `alpha` is the new rows' known noise. It is needed if the estimator's is an array.
        """
        model, X, y = self._fitted(), self._new_rows(X, growing=True), as_floats(y, "y")
        if y.ndim not in (1, 2):
            raise ValueError(f"y must be a vector or a matrix, but its shape is {y.shape}")
        if alpha is None and np.size(self.alpha) > 1:
            raise ValueError("the estimator's alpha is an array, so the new rows need theirs")
        row_noise = self._row_noise(self.alpha if alpha is None else alpha, len(y))
        x = np.hstack([self._similarities(X), self.kernel_(X)]) if self._gram else X
        data = Dataset(x, y, None, None, None)
        noises = ffi.NULL if row_noise is None else doubles(row_noise)

        larger = copy.copy(self)
        larger._forget_derived(keep="kernel_")
        larger._points = np.concatenate([self._points, X]) if self._gram else None
        larger._targets = None
        add = lib.mercer_gp_add_rows
        larger._adopt(_fitted(self._context(), add, model._pointer, data.pointer, noises))
        if is_precomputed(self.kernel):
            larger.n_features_in_ = larger._model.column_count
        return larger

    def log_marginal_likelihood(
        self, theta: ArrayLike | None = None, eval_gradient: bool = False, clone_kernel: bool = True
    ) -> Any:
        """The log evidence at a kernel object's theta, and its gradient if asked for."""
        if theta is None:
            if eval_gradient:
                raise ValueError("theta is None, but the gradient needs one")
            return self.log_marginal_likelihood_value_
        if isinstance(self.kernel_, Kernel):
            raise ValueError("theta belongs to scikit-learn's kernel objects, not to an expression")
        kernel = clone(self.kernel_) if clone_kernel else self.kernel_
        kernel.theta = np.asarray(theta)
        alpha = self._fitted().array("row_noise")[:, 0]
        evidence = self._evidence(self._context(), self.X_train_, self.y_train_, alpha)
        if not eval_gradient:
            return np.float64(evidence.value(kernel))
        value, gradient = evidence.value_and_gradient(kernel)
        return np.float64(value), gradient

    @cached_property
    def kernel_(self) -> Any:
        """The tuned kernel: an object like the one given, or a Kernel with all scales filled in."""
        return kernel_of(self._fitted(), self._source)

    @property
    def noise_(self) -> float:
        """The noise variance that predicted deviations include."""
        return float(self.report_["noise"])

    @property
    def X_train_(self) -> Table:
        """The training rows. A precomputed matrix is None once loaded from a file, or extended."""
        model = self._fitted()
        if self._points is None and not is_precomputed(self.kernel):
            return model.rows("points")
        return self._points

    @property
    def y_train_(self) -> Array:
        """The targets as the kernel describes them: normalised, if they were."""
        if self._targets is not None:
            return np.asarray(self._targets)
        targets = self._fitted().array("observations")
        return self._like_y((targets - self._y_train_mean) / self._y_train_std)

    @cached_property
    def L_(self) -> Array:
        """The lower Cholesky factor of the training rows' covariance, made when first asked for."""
        context, size = self._context(), self.report_["rows"]
        gram = self._points if is_precomputed(self.kernel) else None
        if self._gram:
            gram = as_matrix(self.kernel_(self._points), "K")
        out, jitter = allocate(context, (size, size), [], "L_"), ffi.new("double *")
        context.call(lib.mercer_gp_cholesky, self._model._pointer, view(gram), view(out), jitter)
        return out

    @cached_property
    def alpha_(self) -> Array:
        """The dual coefficients, shaped like y."""
        out = np.empty_like(self._fitted().array("observations"))
        Context().call(lib.mercer_gp_dual_coefficients, self._model._pointer, view(out))
        return self._like_y(out)

    @property
    def log_marginal_likelihood_value_(self) -> float:
        """The log evidence of `y_train_`."""
        value, report = ffi.new("double *"), self.report_
        self._context().call(lib.mercer_gp_log_evidence, self._model._pointer, value)
        terms = {"zero": 0, "constant": 1, "linear": 1 + report["columns"]}[report["mean"]]
        return np.float64(value[0] + (report["rows"] - terms) * np.log(self._y_train_std).sum())

    # Optimisation packages read these two from scikit-learn's estimator.
    @property
    def _y_train_mean(self) -> Array:
        return self._fitted().array("target_means").ravel()

    @property
    def _y_train_std(self) -> Array:
        return self._fitted().array("target_scales").ravel()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = is_precomputed(self.kernel)
        return tags

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        report, known = model.report(), model.array("row_noise")[:, 0]
        return {
            "kernel": Kernel(report["kernel"]),
            "alpha": known.copy() if np.ptp(known) else known[0],
            "optimizer": None,
            "noise": report["noise"],
            "mean": report["mean"],
        }

    def _check_parameters(self) -> None:
        searches = self.optimizer is None or self.optimizer == _SEARCH
        count, targets = self.n_restarts_optimizer, self.n_targets
        rules = {
            "kernel": (
                self.kernel is None or isinstance(self.kernel, kernels.Kernel | Kernel | str),
                "a scikit-learn kernel object, an expression or a Kernel",
            ),
            "optimizer": (
                searches or (callable(self.optimizer) and not self._takes_expression()),
                f"{_SEARCH!r}, None, or for a kernel object a function",
            ),
            "n_restarts_optimizer": (isinstance(count, Integral) and count >= 0, "a count"),
            "n_targets": (
                targets is None or (isinstance(targets, Integral) and targets > 0),
                "a count",
            ),
            "normalize_y": (isinstance(self.normalize_y, bool | np.bool_), "True or False"),
            "copy_X_train": (isinstance(self.copy_X_train, bool | np.bool_), "True or False"),
            "noise": (
                self.noise >= 0 if isinstance(self.noise, Real) else self.noise in (None, "auto"),
                "a variance, 'auto' or None",
            ),
            "mean": (self.mean in tuple(_MEANS), "'zero', 'constant' or 'linear'"),
        }
        for name, (holds, wanted) in rules.items():
            if not holds:
                raise ValueError(f"{name} is {getattr(self, name)!r}, but must be {wanted}")
        if not self._takes_expression() and (self.noise is not None or self.mean != "zero"):
            raise ValueError(
                "noise and mean go with a kernel expression, such as 'matern52': to a kernel "
                "object, add a WhiteKernel or a ConstantKernel"
            )

    def _takes_expression(self) -> bool:
        if self.kernel is None:
            return self.noise is not None or self.mean != "zero"
        return not isinstance(self.kernel, kernels.Kernel)

    def _prior_kernel(self) -> Any:
        if self._takes_expression():
            return Kernel("rbf" if self.kernel is None else self.kernel)
        return kernels.ConstantKernel() * kernels.RBF() if self.kernel is None else self.kernel

    def _forget_derived(self, keep: str = "") -> None:
        for name in _DERIVED:
            if name != keep:
                self.__dict__.pop(name, None)

    def _rows_and_targets(self, X: Table, y: Table) -> tuple[Table, Array]:
        if self._takes_vectors():
            X, y = self._training_data(X, y)
        else:
            self.__dict__.pop("_model", None)
            X, y = validate_data(
                self, X, y, multi_output=True, y_numeric=True, ensure_2d=False, dtype=None
            )
        count = y.shape[1] if y.ndim == 2 else 1
        if self.n_targets not in (None, count):
            raise ValueError(f"y has {count} targets, but n_targets is {self.n_targets}")
        return X, as_floats(y, "y")

    def _noise(self) -> float:
        """Of an expression; NaN if it is to be fitted."""
        if self.noise is None:
            return np.nan if self.optimizer is not None and _is_jitter(self.alpha) else 0.0
        return np.nan if self.noise == "auto" else float(self.noise)

    def _row_noise(self, alpha: ArrayLike, row_count: int) -> Array | None:
        if self._takes_expression() and _is_jitter(alpha):
            return None  # it has units, and C finds the least jitter by itself
        values = as_floats(alpha, "alpha")
        if values.shape not in ((), (1,), (row_count,)):
            raise ValueError(
                f"alpha has shape {values.shape}, but must be a number or one for each of the "
                f"{row_count} rows"
            )
        return np.full(row_count, values, np.float64)

    def _options(self) -> Pointer:
        options = ffi.new("mercer_gp_options *")
        lib.mercer_gp_options_init(options, ffi.sizeof(options[0]))
        options.mean = _MEANS[self.mean]
        options.tune = self._takes_expression() and self.optimizer is not None
        options.noise, options.restarts = self._noise(), int(self.n_restarts_optimizer)
        return options

    def _evidence(self, context: Context, X: Table, y: Array, alpha: Any) -> Evidence:
        return (GramEvidence if self._gram else Evidence)(context, X, y, alpha)

    def _fit_object(
        self, context: Context, X: Table, y: Array, alpha: Array | None
    ) -> tuple[Kernel, Array, float]:
        """Tunes a kernel object. Returns the kernel, the inputs and the noise for the C library."""
        kernel, translation = clone(self._prior_kernel()), None
        try:
            translation = translate(kernel, X.shape[1]) if self._takes_vectors() else None
        except UntranslatableError:
            X = as_matrix(X, "X").astype(np.float64, copy=False)
        self._gram = translation is None
        if self._gram:
            context.check_memory(8 * len(y) ** 2, "the Gram matrix")
        if self.optimizer is not None and kernel.n_dims > 0:
            kernel = self._tuned(kernel, self._evidence(context, X, y, alpha))
            translation = translation and translate(kernel, X.shape[1])
        self.kernel_ = kernel
        if translation:
            return Kernel(translation.expression()), X, translation.noise
        return Kernel(PRECOMPUTED), as_matrix(kernel(X), "K"), 0.0

    def _tuned(self, kernel: Any, evidence: Evidence) -> Any:
        restarts = int(self.n_restarts_optimizer)
        if restarts and not np.isfinite(kernel.bounds).all():
            raise ValueError("n_restarts_optimizer is above 0, so all bounds must be finite")
        seed = seed_from(self.random_state) if restarts else 0
        if callable(self.optimizer):
            kernel = evidence.maximise_with(self.optimizer, kernel, restarts, seed)
        else:
            kernel, _ = evidence.maximise(kernel, restarts, seed)
        kernel._check_bounds_params()
        return kernel


def _is_jitter(alpha: ArrayLike) -> bool:
    return isinstance(alpha, float) and alpha == _JITTER


def _units(y: Array) -> tuple[Array, Array]:
    """Each target's mean and standard deviation; 1 for a target that is constant."""
    means, scales = np.atleast_1d(y.mean(axis=0, dtype=np.float64), y.std(axis=0, dtype=np.float64))
    return means, np.where(scales > 10 * np.finfo(np.float64).eps * np.abs(means), scales, 1.0)


def _fitted(context: Context, function: Pointer, *arguments: object) -> Model:
    try:
        return Model(context, function, *arguments)
    except ValueError as error:
        if "positive definite" in str(error):  # what scikit-learn's users catch
            raise np.linalg.LinAlgError(str(error)) from None
        raise
