"""Gaussian processes at fixed hyperparameters. The error is the NLL on held-out rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from job import Array, Job, Work
from sklearn import gaussian_process
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

import mercer
from jobs.kernel_ridge import Problem, real

NOISE = 0.01
STEPS = 20  # of the loop that adds rows


def kin40k(rows: int, test_rows: int = 4_000) -> tuple[Problem]:
    return real("kin40k.csv.gz", rows, test_rows)


def fit(library: Any, problem: Problem) -> Work:
    model = library.GaussianProcessRegressor(RBF(2.0) + WhiteKernel(NOISE), optimizer=None)
    return partial(model.fit, problem.x, problem.y)


def mean_and_std(library: Any, problem: Problem) -> Work:
    return partial(fit(library, problem)().predict, problem.x_test, return_std=True)


def mean(library: Any, problem: Problem) -> Work:
    return partial(fit(library, problem)().predict, problem.x_test)


def draws(library: Any, problem: Problem) -> Work:
    return partial(fit(library, problem)().sample_y, problem.x_test, 100)


def grow(library: Any, problem: Problem) -> Work:
    """Takes in the last rows one at a time. scikit-learn has to fit again."""
    x, y, known = problem.x, problem.y, len(problem.y) - STEPS
    start = fit(library, problem)().fit(x[:known], y[:known])

    def work() -> Any:
        model = start
        for i in range(known, len(y)):
            if library is mercer:
                model = model.add_rows(x[i : i + 1], y[i : i + 1])
            else:
                model = model.fit(x[: i + 1], y[: i + 1])
        return model

    return work


def nll(prediction: tuple[Array, Array], problem: Problem) -> float:
    centre, std = prediction
    return float(np.mean(((problem.y_test - centre) / std) ** 2 + np.log(2 * np.pi * std**2)) / 2)


def model_nll(model: Any, problem: Problem) -> float:
    return nll(model.predict(problem.x_test, return_std=True), problem)


def mean_nll(centre: Array, problem: Problem) -> float:
    return nll((centre, np.ones_like(centre)), problem)


def draws_nll(values: Array, problem: Problem) -> float:
    return nll((values.mean(axis=1), values.std(axis=1)), problem)


def job(
    name: str, title: str, sizes: tuple[int, int], step: Callable[..., Work], *rest: Any
) -> Job:
    both = {"Mercer": partial(step, mercer), "scikit-learn": partial(step, gaussian_process)}
    return Job(f"gp-{name}", f"GP {title}", partial(kin40k, *sizes), dict(both), *rest)


JOBS = [
    job("std", "mean and std, kin40k 4,000 by 4,000", (4_000, 4_000), mean_and_std, nll, 1.3),
    job("std-many", "mean and std, 300 by 30,000", (300, 30_000), mean_and_std, nll),
    job("fit", "fit without tuning, kin40k 4,000", (4_000, 200), fit, model_nll),
    job("small", "fit without tuning, kin40k 300", (300, 200), fit, model_nll, 2),
    job("one-row", "mean of one row, from 300", (300, 1), mean, mean_nll, 5),
    job("one-std", "mean and std of one row, from 300", (300, 1), mean_and_std, nll, 5),
    job(
        "add-rows",
        f"adding {STEPS} rows one by one, to 2,000",
        (2_000 + STEPS, 200),
        grow,
        model_nll,
    ),
    job("draws", "100 draws at 1,500 rows, from 1,000", (1_000, 1_500), draws, draws_nll),
]
