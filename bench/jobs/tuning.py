"""The evidence of a Gaussian process, and whole fits that maximise it."""

from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from job import Array, Job, Work, data_path, regression, relative_error
from programs import Files, printed_rmse, run_programs, write_files
from sklearn import gaussian_process
from sklearn.gaussian_process import kernels

import mercer
from jobs.kernel_ridge import Problem, model_error, real

LENGTH, NOISE = 2.0, 0.1
SEASONAL = "trend: rbf + season: rbf * periodic + rq"
FORECAST_MONTHS = 120
PER_YEAR = {"years": 1, "days": 365.25, "seconds": 365.25 * 86_400}


def ard_kernel(columns: int) -> Any:
    matern = kernels.Matern(np.full(columns, LENGTH), nu=2.5)
    return kernels.ConstantKernel() * matern + kernels.WhiteKernel(NOISE)


def regressor(library: Any, kernel: Any, **settings: Any) -> Any:
    return library.GaussianProcessRegressor(kernel, **settings)


def evidence(library: Any, x: Array, y: Array) -> Work:
    kernel = ard_kernel(x.shape[1])
    model = regressor(library, kernel, alpha=0, optimizer=None).fit(x, y)
    return lambda: np.hstack(model.log_marginal_likelihood(kernel.theta, eval_gradient=True))


def gpytorch_evidence(x: Array, y: Array) -> Work:
    import gpytorch
    import torch

    points, targets = torch.from_numpy(x), torch.from_numpy(y)
    matern = gpytorch.kernels.MaternKernel(2.5, ard_num_dims=x.shape[1]).double()
    matern.lengthscale = 1
    noise_model = gpytorch.likelihoods.FixedNoiseGaussianLikelihood(torch.zeros(len(y)).double())
    start = ard_kernel(x.shape[1]).theta

    def work() -> Array:
        theta = torch.tensor(start, requires_grad=True)
        values = theta.exp()
        with gpytorch.settings.fast_computations(False, False, False):
            covariance = matern(points / values[1:-1]) * values[0]
            prior = gpytorch.distributions.MultivariateNormal(0 * targets, covariance)
            value = noise_model(prior, noise=values[-1].expand(len(y))).log_prob(targets)
            value.backward()
        return np.hstack([value.item(), np.asarray(theta.grad)])

    return work


def evidence_error(result: Array, x: Array, y: Array) -> float:
    """Of the evidence and its slope along the gradient, against SciPy and a central difference."""
    from scipy.linalg import cholesky, solve_triangular

    kernel = ard_kernel(x.shape[1])

    def at(theta: Array) -> float:
        factor = cholesky(kernel.clone_with_theta(theta)(x), lower=True, overwrite_a=True)
        white = solve_triangular(factor, y, lower=True)
        return float(-white @ white / 2 - np.log(factor.diagonal() * np.sqrt(2 * np.pi)).sum())

    slope, step = np.linalg.norm(result[1:]), 1e-5
    above, below = (at(kernel.theta + h * result[1:] / slope) for h in (step, -step))
    expected = np.array([(above + below) / 2, (above - below) / (2 * step)])
    return relative_error([result[0], slope], expected)


def fit(library: Any, problem: Problem) -> Work:
    model = regressor(library, ard_kernel(problem.x.shape[1]))
    return partial(model.fit, problem.x, problem.y)


def mauna_loa(unit: str) -> tuple[Files]:
    """Monthly CO2 in ppm, with time counted from 1970 and the last years held out."""
    year, ppm = np.loadtxt(data_path("regression/mauna_loa_co2.csv"), delimiter=",", skiprows=1).T
    time, end = (year - 1970) * PER_YEAR[unit], -FORECAST_MONTHS
    return (write_files(time[:end, None], ppm[:end], time[end:, None], ppm[end:]),)


def forecast(files: Files) -> Work:
    return partial(
        run_programs,
        [
            "mercer",
            "fit",
            files.train,
            "--model",
            "gp",
            "-k",
            SEASONAL,
            "-o",
            files.model,
            "--quiet",
        ],
        ["mercer", "predict", files.model, files.test],
    )


def sklearn_forecast(files: Files) -> Work:
    """The same terms, also with no starting values."""
    train, test = (np.loadtxt(f, delimiter=",", skiprows=1) for f in (files.train, files.test))
    kernel = 1.0 * kernels.RBF() + 1.0 * kernels.RBF() * kernels.ExpSineSquared()
    kernel += 1.0 * kernels.RationalQuadratic() + kernels.WhiteKernel()
    model = regressor(gaussian_process, kernel, normalize_y=True)

    def work() -> SimpleNamespace:
        predictions = model.fit(train[:, :1], train[:, 1]).predict(test[:, :1])
        return SimpleNamespace(text="\n".join(["prediction", *map(str, predictions)]))

    return work


def both(step: Callable[..., Work]) -> dict[str, Callable[..., Work]]:
    return {"Mercer": partial(step, mercer), "scikit-learn": partial(step, gaussian_process)}


def fit_job(name: str, title: str, data: Callable[[], Any], target: float | None = None) -> Job:
    title = f"Tuned GP fit, ARD Matern 5/2, {title}"
    return Job(f"tune-{name}", title, data, both(fit), model_error, target)


JOBS = [
    Job(
        "tune-evidence",
        "GP evidence and gradient, ARD Matern 5/2, kin40k 4,000",
        partial(regression, "kin40k.csv.gz", 4_000),
        {**both(evidence), "GPyTorch": gpytorch_evidence},
        evidence_error,
        6,
    ),
    fit_job("fit", "concrete 900", partial(real, "concrete.csv", 900, 130), 10),
    fit_job("small", "kin40k 300", partial(real, "kin40k.csv.gz", 300), 2),
    fit_job("pol", "pol 600 x 26", partial(real, "pol.csv.gz", 600)),
    *(
        Job(
            f"tune-co2-{unit}",
            f"Mauna Loa, a ten-year forecast with time in {unit}",
            partial(mauna_loa, unit),
            {"Mercer": forecast, "scikit-learn": sklearn_forecast},
            printed_rmse,
        )
        for unit in PER_YEAR
    ),
]
