"""Drop-ins for scikit-learn's random maps. They draw as it does, so as to give its features."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from mercer._arrays import Array, Table, as_matrix, view
from mercer._binding import ffi
from mercer._kernel import Kernel
from mercer._kernel_choice import PRECOMPUTED, _number, choose_kernel, is_precomputed, scale_gamma
from mercer._model import MercerWarning, doubles
from mercer._transformer import Transformer, feature_options, positive_count


class RBFSampler(Transformer):
    """Random Fourier features of exp(-gamma |x - z|^2): a drop-in for scikit-learn's.

    Parameters
    ----------
    gamma : float or "scale", default=1.0
        "scale" is 1 / (n_features * X.var()).
    n_components : int, default=100
    random_state : int, RandomState or None, default=None
    device, n_jobs, verbose
        As in `KernelRidge`.
    """

    _numbered = True

    def __init__(
        self,
        *,
        gamma: float | str = 1.0,
        n_components: int = 100,
        random_state: Any = None,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.gamma = gamma
        self.n_components = n_components
        self.random_state = random_state
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Table, y: Table = None) -> RBFSampler:
        """Draws the waves for the columns of X (n, d)."""
        X, count = self._training_rows(X), positive_count("n_components", self.n_components)
        scaled = isinstance(self.gamma, str) and self.gamma == "scale"
        self._gamma = scale_gamma(X) if scaled else _number("gamma", self.gamma, minimum=0)
        self._context().check_memory(8 * X.shape[1] * count, f"a map with {count} features")
        random, self._dtype = check_random_state(self.random_state), X.dtype
        weights = math.sqrt(2 * self._gamma) * random.normal(size=(X.shape[1], count))
        weights = weights.astype(X.dtype, copy=False)
        offsets = random.uniform(0, 2 * np.pi, count).astype(X.dtype, copy=False)

        options, given = feature_options("fourier"), (view(weights), doubles(offsets))
        options.frequencies, options.offsets = given
        self._fit_map(Kernel(f"rbf(gamma={self._gamma})"), X, options)
        return self

    @property
    def random_weights_(self) -> Array:
        """The frequencies, (n_features, n_components)."""
        return self._fitted().array("frequencies").astype(self._dtype, copy=False)

    @property
    def random_offset_(self) -> Array:
        """The phases, (n_components,)."""
        return self._fitted().array("offsets").astype(self._dtype, copy=False).ravel()


class Nystroem(Transformer):
    """Features from similarities to randomly chosen rows: a drop-in for scikit-learn's.

    Parameters
    ----------
    kernel : str, Kernel or callable, default="rbf"
        As in `KernelRidge`. With "precomputed", `transform` takes similarities to all fitted rows.
    gamma, coef0, degree : float, default=None
        The parameters of scikit-learn's named kernels. None is that kernel's default.
    kernel_params : dict, default=None
        Keyword arguments for a function of two rows, or values for those three.
    n_components : int, default=100
    random_state : int, RandomState or None, default=None
    device, n_jobs, verbose
        As in `KernelRidge`.
    """

    _numbered = True

    def __init__(
        self,
        kernel: str | Kernel | Callable[..., Any] = "rbf",
        *,
        gamma: float | None = None,
        coef0: float | None = None,
        degree: float | None = None,
        kernel_params: dict[str, Any] | None = None,
        n_components: int = 100,
        random_state: Any = None,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.coef0 = coef0
        self.degree = degree
        self.kernel_params = kernel_params
        self.n_components = n_components
        self.random_state = random_state
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Table, y: Table = None) -> Nystroem:
        """Chooses the landmarks among the rows of X (n, d), or of a Gram matrix (n, n)."""
        X, count = self._training_rows(X), positive_count("n_components", self.n_components)
        if count > X.shape[0]:
            message = f"n_components > n_samples, so all {X.shape[0]} rows are landmarks"
            warnings.warn(message, MercerWarning, stacklevel=2)
        rows = check_random_state(self.random_state).permutation(X.shape[0])[:count].copy()
        kernel, self._gram = choose_kernel(self._kernel_parameters(), X, self._column_names())
        self._kernel, self._points, self._rows = kernel if self._gram else None, X[rows], rows

        if self._gram:  # Python code is slow, so the C model sees only the landmarks
            kernel, X = Kernel(PRECOMPUTED), as_matrix(self._gram(self._points, None), "K")
        landmarks = np.asarray(np.arange(len(rows)) if self._gram else rows, np.int64)
        options = feature_options("nystroem", dim=len(rows))
        options.landmarks = ffi.from_buffer("int64_t[]", landmarks)
        self._fit_map(kernel, X, options)
        return self

    @property
    def components_(self) -> Table:
        """The landmarks, (n_components, n_features)."""
        self._fitted()
        return self._points

    @property
    def component_indices_(self) -> Array:
        """Their row numbers in the fitted X."""
        self._fitted()
        return self._rows  # type: ignore[no-any-return]

    @property
    def normalization_(self) -> Array:
        """The inverse square root of their Gram matrix, at its numerical rank. Read-only."""
        return self._fitted().array("normalization")

    @property
    def error_(self) -> float:
        """As for every map, but NaN with a kernel in Python."""
        return math.nan if self._gram else super().error_

    def _kernel_parameters(self) -> Any:
        given = {name: getattr(self, name) for name in ("gamma", "coef0", "degree")}
        given = {name: value for name, value in given.items() if value is not None}
        if given and (callable(self.kernel) or is_precomputed(self.kernel)):
            raise ValueError(
                "Don't pass gamma, coef0 or degree to Nystroem with a callable or "
                "precomputed kernel"
            )
        named = {} if callable(self.kernel) else self.kernel_params or {}
        defaults = {"gamma": None, "coef0": 1, "degree": 3}
        others = {"kernel": self.kernel, "kernel_params": self.kernel_params, "n_jobs": self.n_jobs}
        return SimpleNamespace(**defaults | named | given | others)
