"""Kernel ridge regression. The error is the RMSE on held-out rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from job import Array, Job, Work, digits, regression

import mercer

TEST_ROWS = 4_000


@dataclass(frozen=True)
class Problem:
    x: Array
    y: Array
    x_test: Array
    y_test: Array
    settings: dict[str, Any]


def split(x: Array, y: Array, rows: int, **settings: Any) -> tuple[Problem]:
    return (Problem(x[:rows], y[:rows], x[rows:], y[rows:], {"kernel": "rbf", **settings}),)


def real(name: str, rows: int, test_rows: int = TEST_ROWS, **settings: Any) -> tuple[Problem]:
    return split(*regression(name, rows + test_rows), rows, **settings)


def kin40k(rows: int, test_rows: int = TEST_ROWS) -> tuple[Problem]:
    return real("kin40k.csv.gz", rows, test_rows, gamma=0.125, alpha=0.01)


def image_halves() -> tuple[Problem]:
    """Predicts the lower half of each image from the upper half."""
    images = digits(7_000)
    return split(images[:, :392].copy(), images[:, 392:].copy(), 6_000, gamma=0.03, alpha=0.1)


def sklearn_ridge(**settings: Any) -> Any:
    from sklearn.kernel_ridge import KernelRidge

    return KernelRidge(**settings)


def fit(estimator: Callable[..., Any], problem: Problem) -> Work:
    model = estimator(**problem.settings)
    return partial(model.fit, problem.x, problem.y)


def predict(estimator: Callable[..., Any], problem: Problem) -> Work:
    return partial(fit(estimator, problem)().predict, problem.x_test)


def prediction_error(predictions: Array, problem: Problem) -> float:
    return float(np.sqrt(np.mean((predictions - problem.y_test) ** 2)))


def model_error(model: Any, problem: Problem) -> float:
    return prediction_error(model.predict(problem.x_test), problem)


def both(step: Callable[..., Work]) -> dict[str, Callable[..., Work]]:
    return {
        "Mercer": partial(step, mercer.KernelRidge),
        "scikit-learn": partial(step, sklearn_ridge),
    }


def fit_job(name: str, title: str, data: Callable[[], Any], target: float | None = None) -> Job:
    return Job(f"krr-{name}", f"Kernel ridge fit, {title}", data, both(fit), model_error, target)


JOBS = [
    fit_job("fit", "kin40k 10,000", partial(kin40k, 10_000), 3.5),
    Job(
        "krr-predict",
        "The same model, predict 4,000 rows",
        partial(kin40k, 10_000),
        both(predict),
        prediction_error,
        6,
    ),
    fit_job("small", "kin40k 300", partial(kin40k, 300), 2),
    Job(
        "krr-one-row",
        "Predict one row, from 1,000",
        partial(kin40k, 1_000, 1),
        both(predict),
        prediction_error,
        5,
    ),
    fit_job("pol", "pol 3,000 x 26", partial(real, "pol.csv.gz", 3_000, gamma=0.1, alpha=0.1)),
    fit_job(
        "tiny-lambda",
        "elevators 8,000, Laplacian, alpha 1e-10",
        partial(real, "elevators.csv.gz", 8_000, kernel="laplacian", gamma=0.001, alpha=1e-10),
    ),
    fit_job("targets", "6,000 x 392, 392 targets", image_halves),
]
