"""Kernel ridge regression that chooses its own penalty and kernel width."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import GroupKFold, check_cv

from mercer._arrays import Array, Table, as_floats
from mercer._binding import Pointer, ffi, lib
from mercer._estimator import group_labels, row_weights, target_names
from mercer._kernel import Kernel
from mercer._kernel_choice import OPEN_GAMMA, choose_kernel, named_expression, takes_gamma
from mercer._kernel_ridge import KernelRidge
from mercer._model import Dataset, Model, doubles, labels

_INDEX, _PARAMETER, _ALPHA, _RMSE, _R2 = range(5)  # the columns of the model's "trials"


class KernelRidgeCV(KernelRidge):
    """`KernelRidge` with the alpha and gamma of the best held-out R², found without refitting.

    Parameters
    ----------
    alphas : array-like, default=None
        The penalties to try. None searches for one.
    kernel : str, Kernel or callable, default="rbf"
        As in `KernelRidge`. What a Mercer expression leaves open is searched for.
    gammas : array-like, default=None
        The gammas to try, for one of scikit-learn's named kernels. None searches for one.
    cv : int, splitter or iterable of splits, default=None
        None holds out each row, or each of the `groups` given to `fit`. A number is `KFold`, or
        with groups `GroupKFold`. Each row must be in exactly one test set, and in all other
        training sets. Repeated rows are always held out together.
    alpha_per_target : bool, default=False
        Whether each target gets its own alpha.
    degree, coef0, kernel_params, fit_intercept, device, n_jobs, verbose
        As in `KernelRidge`.

    Attributes
    ----------
    alpha_, gamma_, best_score_, cv_results_
        See each property. The others are those of `KernelRidge`.
    """

    _gammas: Array | None = None  # those that were tried, if they were given
    _has_gamma = False

    def __init__(
        self,
        alphas: ArrayLike | None = None,
        kernel: str | Kernel | Callable[..., Any] = "rbf",
        gammas: ArrayLike | None = None,
        cv: Any = None,
        alpha_per_target: bool = False,
        *,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        fit_intercept: bool = False,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.alphas = alphas
        self.kernel = kernel
        self.gammas = gammas
        self.cv = cv
        self.alpha_per_target = alpha_per_target
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.fit_intercept = fit_intercept
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Table, y: Table, sample_weight: Table = None, groups: Table = None
    ) -> KernelRidgeCV:
        """Chooses and fits. Rows with the same label in `groups` are held out together."""
        context, y_names = self._context(), target_names(y)
        X, y = self._training_data(X, y)
        weights, names = row_weights(sample_weight, len(y)), self._column_names()
        groups = group_labels(groups, len(y))
        alphas, folds = _grid("alphas", self.alphas), _fold_labels(self.cv, X, y, groups)
        options = self._options(doubles(np.array([np.nan])))
        options.per_target = self._flag("alpha_per_target")

        kernels = self._kernels(X, names)
        kernels[0], x, names = self._training_input(context, kernels[0], X, y, names)
        pointers = ffi.new("mercer_kernel *[]", [kernel._pointer for kernel in kernels])
        lambdas: Pointer = ffi.NULL if alphas is None else doubles(alphas)
        lambda_count, fold_labels = 0 if alphas is None else len(alphas), labels(folds)
        grid = ffi.new(
            "mercer_grid *", (pointers, len(kernels), True, lambdas, lambda_count, fold_labels)
        )
        data = Dataset(x, y, weights, names, y_names, groups)
        self._adopt(Model(context, lib.mercer_kernel_ridge_search, grid, data.pointer, options))
        return self

    @property
    def alpha_(self) -> float | Array:
        """The chosen penalty, or with `alpha_per_target` one for each column of y."""
        alpha = self._parameters_of(self._fitted())["alpha"]
        if self.report_["per-target"] and not self._flat_target:
            return np.full(self._model.target_count, alpha)
        return float(alpha)

    @property
    def gamma_(self) -> float | None:
        """The chosen gamma of a named kernel that has one. `kernel_` describes any kernel."""
        gammas = self._trial_gammas(self._fitted().array("trials"))
        return float(gammas[self.report_["best_trial"]]) if self._has_gamma else None

    @property
    def best_score_(self) -> float:
        """The R² of all held-out predictions together. It is optimistic, as it was maximised."""
        return float(self.report_["validation_r2"])

    @property
    def cv_results_(self) -> dict[str, Any]:
        """Each candidate's parameters, its R² as `mean_test_score`, and its `test_rmse`."""
        trials = self._fitted().array("trials")
        gammas = self._trial_gammas(trials)
        order = np.lexsort((gammas, trials[:, _ALPHA]))
        columns = {"alpha": trials[order, _ALPHA]}
        if self._has_gamma:
            columns["gamma"] = gammas[order]
        rows = np.column_stack(list(columns.values())).tolist()
        return {
            "params": [dict(zip(columns, row, strict=True)) for row in rows],
            **{f"param_{name}": values for name, values in columns.items()},
            "mean_test_score": trials[order, _R2],
            "test_rmse": trials[order, _RMSE],
        }

    def _trial_gammas(self, trials: Array) -> Array:
        if self._gammas is None:
            return trials[:, _PARAMETER]
        return np.asarray(self._gammas[trials[:, _INDEX].astype(int)])

    def _kernels(self, X: Table, names: list[str] | None) -> list[Kernel]:
        gammas = _grid("gammas", self.gammas)
        self._has_gamma = takes_gamma(self.kernel)
        self._gammas, self._gram = gammas if self._has_gamma else None, None
        parameters: Any = SimpleNamespace(**self.get_params(deep=False))
        if self._has_gamma:
            values = [OPEN_GAMMA] if gammas is None else gammas.tolist()
            return [Kernel(str(named_expression(parameters, gamma))) for gamma in values]
        parameters.gamma = None if gammas is None else gammas[0]
        kernel, self._gram = choose_kernel(parameters, X, names)
        return [kernel]


def _grid(name: str, values: ArrayLike | None) -> Array | None:
    """The distinct values, rising."""
    if values is None:
        return None
    grid = np.atleast_1d(as_floats(values, name)).astype(np.float64)
    if grid.ndim != 1 or not grid.size or not np.all(np.isfinite(grid) & (grid >= 0)):
        raise ValueError(f"{name} is {values!r}, but must list finite numbers of at least 0")
    return np.unique(grid)


def _fold_labels(cv: Any, X: Table, y: Array, groups: Array | None) -> Array | None:
    """Which test set each row is in."""
    if cv is None:
        return None
    if groups is not None and isinstance(cv, int | np.integer):
        cv = GroupKFold(int(cv))
    folds, advice = np.full(len(y), -1), "use GridSearchCV with KernelRidge for such splits"
    for fold, (train, test) in enumerate(check_cv(cv).split(X, y, groups)):
        if np.any(folds[test] >= 0):
            raise ValueError(f"cv puts a row in two test sets; {advice}")
        folds[test] = fold
        times_trained = np.bincount(np.arange(len(y))[train], minlength=len(y))
        if not np.array_equal(times_trained, folds != fold):
            raise ValueError(f"a training set of cv is not the rest of the rows; {advice}")
    if np.any(folds < 0):
        raise ValueError(f"cv leaves a row out of every test set; {advice}")
    return folds
