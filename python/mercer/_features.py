"""Feature maps: for any kernel and method, and for the polynomial and the Gaussian by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from mercer._arrays import Table, as_floats, as_matrix, view
from mercer._binding import Context, Names, ffi, lib
from mercer._estimator import seed_from
from mercer._kernel import Kernel
from mercer._model import Model
from mercer._transformer import Transformer, feature_options, positive_count


def feature_dimension(kernel: str | Kernel, n_columns: int | Sequence[str]) -> int:
    """The dimension of a kernel's exact map on that many columns, or on columns of those names.

    Raises ValueError if the kernel has no finite map, and OverflowError past 63 bits.
    """
    names = list(n_columns) if isinstance(n_columns, list | tuple) else None
    count = positive_count("n_columns", n_columns if names is None else len(names))
    parsed, columns, dimension = Kernel(kernel), Names(names), ffi.new("int64_t *")
    try:
        Context().call(
            lib.mercer_features_count, parsed._pointer, count, columns.pointer, dimension
        )
    except ValueError as error:
        if dimension[0] == 2**63 - 1:
            raise OverflowError(*error.args) from None
        raise
    return int(dimension[0])


class KernelFeatures(Transformer):
    """The features of any kernel, by any method that applies to it.

    Parameters
    ----------
    kernel : str or Kernel, default="poly"
        A Mercer expression. Omitted scales are taken from the data.
    method : str, default="exact"
        As in `mercer features`: "exact", "taylor", "grid", "fourier", "nystroem" and so on.
    dim : int, default=None
        The number of features; for "taylor" and "grid", the most.
    order, centre
        As in `GaussianTaylorFeatures`.
    step, low, high
        As in `GaussianGridFeatures`.
    prior_cov : array-like, default=None
        The covariance L L' of a prior on the weights of the features phi, which become L' phi.
    random_state : int, RandomState or None, default=None
    device, n_jobs, verbose
        As in `KernelRidge`.
    """

    def __init__(
        self,
        kernel: str | Kernel = "poly",
        *,
        method: str = "exact",
        dim: int | None = None,
        order: int | None = None,
        centre: bool = False,
        step: float | None = None,
        low: float | None = None,
        high: float | None = None,
        prior_cov: ArrayLike | None = None,
        random_state: Any = None,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.kernel = kernel
        self.method = method
        self.dim = dim
        self.order = order
        self.centre = centre
        self.step = step
        self.low = low
        self.high = high
        self.prior_cov = prior_cov
        self.random_state = random_state
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Table, y: Table = None) -> KernelFeatures:
        """Fits the map to X (n, d), or to a precomputed Gram matrix (n, n)."""
        X, kernel = self._training_rows(X), Kernel(self.kernel)
        self._kernel = kernel if kernel._functions() else None
        options = feature_options(**self.get_params(deep=False))
        prior = None if self.prior_cov is None else as_matrix(self.prior_cov, "prior_cov")
        options.prior = prior_view = view(prior)  # noqa: F841, a name keeps the view alive
        self._fit_map(kernel, X, options, seed_from(self.random_state))
        return self

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        report = model.report()
        return {
            "kernel": Kernel(report["kernel"]),
            "method": report["method"],
            "dim": None if report["method"] == "exact" else report["dimension"],
            "order": report.get("order"),
        }


class PolynomialKernelFeatures(Transformer):
    """The exact map of (gamma x'z + coef0)^degree: monomials, weighted so as to give that kernel.

    Parameters
    ----------
    degree : int, default=2
    gamma : float, default=1
    coef0 : float, default=1
        With 0, only the monomials of the full degree remain.
    device, n_jobs, verbose
        As in `KernelRidge`.
    """

    def __init__(
        self,
        degree: int = 2,
        gamma: float = 1,
        coef0: float = 1,
        *,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Table, y: Table = None) -> PolynomialKernelFeatures:
        """Learns the columns of X (n, d)."""
        kernel = _term("poly", degree=self.degree, gamma=self.gamma, coef0=self.coef0)
        self._fit_map(kernel, self._training_rows(X), ffi.NULL)
        return self


class GaussianTaylorFeatures(Transformer):
    """The Gaussian kernel's Taylor series: exp(-|x|^2 / 2 sigma^2) times weighted monomials.

    Parameters
    ----------
    sigma : float or array-like of shape (n_features,), default=1
    order : int, default=None
        The highest total degree. None takes the least whose error on the fitted rows is 1e-8.
    centre : bool, default=False
        Whether to expand about the mean of the fitted rows even where the origin would serve.
    dim : int, default=None
        The most features. Without an order, None stands for 10,000.
    device, n_jobs, verbose
        As in `KernelRidge`.
    """

    def __init__(
        self,
        sigma: ArrayLike = 1,
        order: int | None = None,
        *,
        centre: bool = False,
        dim: int | None = None,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.sigma = sigma
        self.order = order
        self.centre = centre
        self.dim = dim
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Table, y: Table = None) -> GaussianTaylorFeatures:
        """Chooses what is left open, and measures the error, on X (n, d)."""
        options = feature_options("taylor", **self.get_params(deep=False))
        self._fit_map(_term("rbf", sigma=self.sigma), self._training_rows(X), options)
        return self

    @property
    def order_(self) -> int:
        """The highest total degree."""
        return int(self.report_["order"])

    @property
    def error_bound_(self) -> float:
        """The largest error of any pair of fitted rows: a Poisson tail."""
        return float(self.report_["error_bound"])


class GaussianGridFeatures(Transformer):
    """The Gaussian kernel as an integral of narrower Gaussians, taken on a grid.

    Parameters
    ----------
    sigma : float or array-like of shape (n_features,), default=1
    step : float, default=None
        The grid's spacing. None is sigma / 2, whose error is below 1e-8.
    low, high : float, default=None
        The ends of every axis. None is about 3 sigma beyond the fitted rows.
    dim : int, default=None
        The most features; the grid is coarsened to fit. Without a step, None stands for 10,000.
    device, n_jobs, verbose
        As in `KernelRidge`.
    """

    def __init__(
        self,
        sigma: ArrayLike = 1,
        step: float | None = None,
        *,
        low: float | None = None,
        high: float | None = None,
        dim: int | None = None,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.sigma = sigma
        self.step = step
        self.low = low
        self.high = high
        self.dim = dim
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Table, y: Table = None) -> GaussianGridFeatures:
        """Lays the grid over X (n, d), and measures the error."""
        options = feature_options("grid", **self.get_params(deep=False))
        self._fit_map(_term("rbf", sigma=self.sigma), self._training_rows(X), options)
        return self


def _term(name: str, **parameters: ArrayLike) -> Kernel:
    texts = (f"{key}={as_floats(value, key).tolist()}" for key, value in parameters.items())
    return Kernel(f"{name}({', '.join(texts)})")
