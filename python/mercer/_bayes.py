"""Bayesian linear regression."""

from __future__ import annotations

from contextlib import suppress
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin
from sklearn.utils.validation import column_or_1d

from mercer._arrays import Array, Table, as_floats, view
from mercer._binding import Pointer, ffi, lib
from mercer._linear import Basis, LinearModel
from mercer._model import Model

_VAGUE = 1e-6  # scikit-learn's default for each parameter of the gamma priors


def _bayes_options() -> Pointer:
    options = ffi.new("mercer_bayes_options *")
    lib.mercer_bayes_options_init(options, ffi.sizeof(options[0]))
    return options


class BayesianLinearRegression(MultiOutputMixin, LinearModel):  # type: ignore[misc]
    """Linear regression with a Gaussian prior on the weights.

    Parameters
    ----------
    prior_cov : float or array-like of shape (p,) or (p, p), default=None
        The weights' prior variance, their variances, or their positive semi-definite covariance.
        None is the one variance that has the greatest evidence.
    noise : float, default=None
        The variance of the noise. None is the one that has the greatest evidence.
    fit_intercept : bool, default=False
        Whether to add a constant that has a flat prior.
    basis, standardize, device, n_jobs, verbose
        As in `LinearRegression`.

    Attributes
    ----------
    coef_, sigma_
        The posterior mean and covariance.
    intercept_, coef_std_, intercept_std_, noise_, log_evidence_, report_
        See each property.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    def __init__(
        self,
        prior_cov: ArrayLike | None = None,
        noise: float | None = None,
        *,
        fit_intercept: bool = False,
        basis: Basis = None,
        standardize: bool = False,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.prior_cov = prior_cov
        self.noise = noise
        self.fit_intercept = fit_intercept
        self.basis = basis
        self.standardize = standardize
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    @property
    def noise_(self) -> Any:
        """The variance of the noise, or one for each target."""
        return self._per_target(self._array("noises"))[0]

    @property
    def log_evidence_(self) -> float:
        """The log density of the targets, with the weights and any intercept integrated out."""
        evidence = self.report_["log_evidence"]
        return -np.inf if evidence is None else float(evidence)

    def _problem(self, y: Array) -> tuple[Any, ...]:
        options, prior, matrix = _bayes_options(), None, None
        if self.noise is not None:
            options.noise = self._number("noise", above_zero=True)
        if np.ndim(self.prior_cov) > 0:  # type: ignore[arg-type]
            prior = as_floats(self.prior_cov, "prior_cov")
            if prior.ndim > 2:
                raise ValueError(f"prior_cov has shape {prior.shape}, but must be (p,) or (p, p)")
            prior = np.diag(prior) if prior.ndim == 1 else prior
            options.covariance = matrix = view(prior)
        elif self.prior_cov is not None:
            options.prior = self._number("prior_cov", above_zero=True)
        return lib.mercer_bayes_fit, options, prior, matrix

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        report = model.report()
        prior, noise = (report[k] if np.ndim(report[k]) == 0 else None for k in ("prior", "noise"))
        with suppress(ValueError):
            prior = model.array("prior_covariance") * report["prior"]
        return {**super()._parameters_of(model), "prior_cov": prior, "noise": noise}


class BayesianRidge(LinearModel):
    """Ridge regression tuned by its evidence: a drop-in for scikit-learn's, in any units.

    Its predictive variance includes that of the intercept.

    Parameters
    ----------
    max_iter : int, default=300
    tol : float, default=1e-3
        The iteration stops when the two precisions change by less than this fraction.
    alpha_1, alpha_2, lambda_1, lambda_2 : float, default=1e-6
        The shapes and rates of the gamma priors on the precisions of the noise and the weights.
        A rate left at its default is relative to the data's scale; any other is in its units.
    alpha_init, lambda_init : float, default=None
        Where the precisions start. With neither, a search finds the highest peak of the evidence.
    compute_score : bool, default=False
        Whether `scores_` is filled.
    copy_X, fit_intercept, basis, standardize, device, n_jobs, verbose
        As in `LinearRegression`. With `standardize`, each column's own units do not matter.

    Attributes
    ----------
    coef_, intercept_, alpha_, lambda_, sigma_, scores_, n_iter_, X_offset_, X_scale_, report_
        See each property.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    _switches = (*LinearModel._switches, "copy_X", "compute_score")

    def __init__(
        self,
        *,
        max_iter: int = 300,
        tol: float = 1e-3,
        alpha_1: float = _VAGUE,
        alpha_2: float = _VAGUE,
        lambda_1: float = _VAGUE,
        lambda_2: float = _VAGUE,
        alpha_init: float | None = None,
        lambda_init: float | None = None,
        compute_score: bool = False,
        fit_intercept: bool = True,
        copy_X: bool = True,
        verbose: int = False,
        basis: Basis = None,
        standardize: bool = False,
        device: str = "cpu",
        n_jobs: int | None = None,
    ) -> None:
        self.max_iter = max_iter
        self.tol = tol
        self.alpha_1 = alpha_1
        self.alpha_2 = alpha_2
        self.lambda_1 = lambda_1
        self.lambda_2 = lambda_2
        self.alpha_init = alpha_init
        self.lambda_init = lambda_init
        self.compute_score = compute_score
        self.fit_intercept = fit_intercept
        self.copy_X = copy_X
        self.verbose = verbose
        self.basis = basis
        self.standardize = standardize
        self.device = device
        self.n_jobs = n_jobs

    @property
    def alpha_(self) -> float:
        """The precision of the noise."""
        return 1 / float(self.report_["noise"])

    @property
    def lambda_(self) -> float:
        """The prior precision of each weight."""
        return 1 / float(self.report_["prior"])

    @property
    def scores_(self) -> Array | list[float]:
        """The log evidence and hyperpriors, before each iteration and after the last."""
        scores: Array = self._array("scores")[0]
        return scores if self.compute_score else []

    @property
    def n_iter_(self) -> int:
        """The number of iterations."""
        return int(self.report_["evidence_steps"])

    @property
    def X_offset_(self) -> Array:
        """What was subtracted from the columns, or without `standardize` from the features."""
        return self._array("means" if self.standardize else "feature_means").ravel()

    @property
    def X_scale_(self) -> Array:
        """What they were then divided by."""
        if self.standardize:
            return self._array("deviations").ravel()
        return np.ones_like(self.X_offset_)

    def _training_data(self, X: Table, y: Table) -> tuple[Table, Array]:
        X, y = super()._training_data(X, y)
        return X, y if y.ndim == 1 else column_or_1d(y, warn=True)

    def _hyperprior(self, name: str) -> tuple[float, float, float]:
        rate, start = self._number(f"{name}_2"), getattr(self, f"{name}_init")
        variance = np.nan if start is None or self._number(f"{name}_init") == 0 else 1 / start
        return self._number(f"{name}_1"), np.nan if rate == _VAGUE else rate, variance

    def _problem(self, y: Array) -> tuple[Any, ...]:
        options = _bayes_options()
        options.restricted = False
        options.most_steps = self._number("max_iter", above_zero=True, kind=Integral)
        options.tolerance = self._number("tol", above_zero=True)
        options.noise_hyperprior = self._hyperprior("alpha")
        options.prior_hyperprior = self._hyperprior("lambda")
        return lib.mercer_bayes_fit, options
