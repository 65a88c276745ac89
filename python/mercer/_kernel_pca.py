"""Features from the Gram matrix itself: kernel PCA, and a factor of any valid matrix."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError

from mercer._arrays import Array, Table, as_matrix, is_sparse
from mercer._estimator import seed_from
from mercer._features import KernelFeatures
from mercer._kernel import Kernel
from mercer._kernel_choice import PRECOMPUTED, choose_kernel, is_precomputed
from mercer._kernel_ridge import KernelRidge
from mercer._model import Model
from mercer._transformer import Transformer, feature_options, positive_count

_SOLVERS = ("auto", "dense", "arpack", "randomized")
_NAMES_WITH_GAMMA = ("poly", "polynomial", "rbf", "laplacian", "sigmoid")


def gram_features(K: Table, *, n_jobs: int | None = None) -> Array:
    """The float64 F (n, rank) with F F' = K. Raises ValueError unless K is a valid kernel matrix.

    For new points too, fit `KernelFeatures("precomputed", method="eigen")`.
    """
    k = as_matrix(K, "K")
    fitted = KernelFeatures(PRECOMPUTED, method="eigen", random_state=0, n_jobs=n_jobs).fit(k)
    return fitted._model.predict(fitted._context(), k)[:, : fitted.report_["rank"]]


class KernelPCA(Transformer):
    """Kernel principal component analysis: a drop-in for scikit-learn's.

    Parameters
    ----------
    n_components : int, default=None
        None keeps all whose eigenvalue is above rounding.
    kernel, gamma, degree, coef0, kernel_params
        As in `KernelRidge`.
    alpha : float, default=1
    fit_inverse_transform : bool, default=False
        Whether to learn `inverse_transform`, by kernel ridge regression with the penalty alpha.
    eigen_solver, tol, max_iter, iterated_power
        Accepted, with no effect: the solver is chosen by size, and always runs to convergence.
    remove_zero_eig : bool, default=False
        Whether to leave out components whose eigenvalue is 0.
    random_state : int, RandomState or None, default=None
        The start of the iteration, which matters only among equal eigenvalues. None is 0.
    copy_X : bool, default=True
        Whether `X_fit_` is a copy. The model always has its own.
    device, n_jobs, verbose
        As in `KernelRidge`.

    Attributes
    ----------
    eigenvalues_, eigenvectors_, X_fit_, gamma_, dual_coef_, X_transformed_fit_
        As in scikit-learn.
    residual_ : float
        The largest |K v - value v| of the centred K, over its first eigenvalue.
    """

    _numbered = True
    _inverse: KernelRidge | None = None
    _dtype: Any = np.float64

    def __init__(
        self,
        n_components: int | None = None,
        *,
        kernel: str | Kernel | Callable[..., Any] = "linear",
        gamma: float | None = None,
        degree: float = 3,
        coef0: float = 1,
        kernel_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        fit_inverse_transform: bool = False,
        eigen_solver: str = "auto",
        tol: float = 0,
        max_iter: int | None = None,
        iterated_power: int | str = "auto",
        remove_zero_eig: bool = False,
        random_state: Any = None,
        copy_X: bool = True,
        n_jobs: int | None = None,
        device: str = "cpu",
        verbose: int = False,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
        self.kernel_params = kernel_params
        self.alpha = alpha
        self.fit_inverse_transform = fit_inverse_transform
        self.eigen_solver = eigen_solver
        self.tol = tol
        self.max_iter = max_iter
        self.iterated_power = iterated_power
        self.remove_zero_eig = remove_zero_eig
        self.random_state = random_state
        self.copy_X = copy_X
        self.n_jobs = n_jobs
        self.device = device
        self.verbose = verbose

    def fit(self, X: Table, y: Table = None) -> KernelPCA:
        """Fits to X (n, d), or to a precomputed Gram matrix (n, n)."""
        if self.fit_inverse_transform and is_precomputed(self.kernel):
            raise ValueError("Cannot fit_inverse_transform with a precomputed kernel.")
        if self.eigen_solver not in _SOLVERS:
            raise ValueError(f"eigen_solver is {self.eigen_solver!r}, but must be in {_SOLVERS}")
        X = self._training_rows(X)
        kernel, self._gram = choose_kernel(self, X, self._column_names())
        self._kernel, self._dtype = kernel if self._gram else None, X.dtype
        self._points = X.copy() if self.copy_X else X
        self.gamma_ = 1 / X.shape[1] if self.gamma is None else self.gamma
        if self._gram:
            self._context().check_memory(8 * X.shape[0] ** 2, "the Gram matrix")
            self._fit_components(Kernel(PRECOMPUTED), self._gram(X, None))
        else:
            self._fit_components(kernel, X)
        self._inverse = self._fit_inverse(X) if self.fit_inverse_transform else None
        return self

    def fit_transform(self, X: Table, y: Table = None) -> Array:
        """Fits, and returns the components of the fitted rows, which need no more kernel values."""
        return self.fit(X)._components()

    def transform(self, X: Table) -> Array:
        """The components of X (m, d), or of precomputed similarities (m, n) to the fitted rows."""
        if self._count == 0:
            return np.empty((self._new_data(X).shape[0], 0))
        return super().transform(X)

    def inverse_transform(self, X: Table) -> Array:
        """Points whose components are about X (m, n_components)."""
        points = self._fitted_inverse().predict(np.asarray(X))
        return points.astype(self._dtype, copy=False)

    def get_feature_names_out(self, input_features: Table = None) -> Array:
        """kernelpca0, kernelpca1, ..."""
        return super().get_feature_names_out(input_features)[: self._count]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, for `mercer.load`, the command line or C."""
        if self._inverse:
            raise ValueError("a model file cannot hold the inverse transform; pickle it instead")
        super().save(path)

    @property
    def eigenvalues_(self) -> Array:
        """Of the centred Gram matrix, falling."""
        return self._fitted().array("eigenvalues")[0, : self._count].astype(self._dtype)

    @property
    def eigenvectors_(self) -> Array:
        """One in each column, with its entry of largest magnitude positive."""
        return self._fitted().array("eigenvectors")[:, : self._count].astype(self._dtype)

    @property
    def residual_(self) -> float:
        return float(self.report_["residual"])

    @property
    def X_fit_(self) -> Table:
        """The training rows, or the precomputed Gram matrix. Model files leave the latter out."""
        model = self._fitted()
        if self._points is None and not is_precomputed(self.kernel_):
            return model.array("points")
        return self._points

    @property
    def dual_coef_(self) -> Array:
        return self._fitted_inverse().dual_coef_

    @property
    def X_transformed_fit_(self) -> Array:
        return self._fitted_inverse().X_fit_  # type: ignore[no-any-return]

    @property
    def _count(self) -> int | None:
        """0 if no component is kept, which a model cannot say, and otherwise None."""
        drops_zeros = self.n_components is None or self.remove_zero_eig
        return 0 if drops_zeros and self._fitted().array("eigenvalues")[0, 0] == 0 else None

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return {"n_components": model.target_count, "kernel": Kernel(model.report()["kernel"])}

    def _fit_components(self, kernel: Kernel, X: Table) -> None:
        seed, count = 0 if self.random_state is None else seed_from(self.random_state), None
        if self.n_components is not None:
            count = min(positive_count("n_components", self.n_components), X.shape[0])
        self._fit_map(kernel, X, feature_options("pca", dim=count), seed)
        if self.remove_zero_eig and 0 < (rank := self.report_["rank"]) < self._model.target_count:
            self._fit_map(kernel, X, feature_options("pca", dim=rank), seed)

    def _components(self) -> Array:
        return self.eigenvectors_ * np.sqrt(self.eigenvalues_)

    def _fit_inverse(self, X: Table) -> KernelRidge:
        if is_sparse(X):
            raise NotImplementedError("Inverse transform not implemented for sparse matrices!")
        shared = KernelRidge().get_params().keys() & self.get_params(deep=False).keys()
        settings = {name: getattr(self, name) for name in shared}
        if isinstance(self.kernel, str) and self.kernel in _NAMES_WITH_GAMMA:
            settings["gamma"] = self.gamma_
        return KernelRidge(**settings).fit(self._components(), X)

    def _fitted_inverse(self) -> KernelRidge:
        self._fitted()
        if self._inverse is None:
            raise NotFittedError("there is no inverse transform: fit_inverse_transform was not set")
        return self._inverse
