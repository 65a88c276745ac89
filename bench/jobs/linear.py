"""Linear models. The error is the training RMSE."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from job import Array, Job, SkippedError, Work

MODULES = {"Mercer": "mercer", "scikit-learn": "sklearn.linear_model"}
WITH_ONEDAL = {**MODULES, "oneDAL": "sklearnex.linear_model"}


def normal(rows: int, columns: int) -> tuple[Array, Array]:
    rng = np.random.default_rng(0)
    x = rng.standard_normal((rows, columns))
    return x, x @ rng.standard_normal(columns) + rng.standard_normal(rows)


def collinear(rows: int, columns: int) -> tuple[Array, Array]:
    """The last column is the first, but for one part in a million."""
    x, y = normal(rows, columns)
    x[:, -1] = x[:, 0] + 1e-6 * x[:, -1]
    return x, y


def fit(name: str, module: str, x: Array, y: Array) -> Work:
    try:
        estimator = getattr(import_module(module), name)
    except ImportError as error:
        raise SkippedError(f"{module} is not installed") from error
    return partial(estimator().fit, x, y)


def predict_one(name: str, module: str, x: Array, y: Array) -> Work:
    return partial(fit(name, module, x, y)().predict, x[:1])


def model_error(model: Any, x: Array, y: Array) -> float:
    return float(np.sqrt(np.mean((model.predict(x) - y) ** 2)))


def fit_job(
    label: str, name: str, data: Callable[..., Any], rows: int, columns: int, target: float | None
) -> Job:
    modules = MODULES if name == "BayesianRidge" or rows < 10_000 else WITH_ONEDAL
    contestants: dict[str, Callable[..., Work]] = {
        who: partial(fit, name, module) for who, module in modules.items()
    }
    title = f"{name} fit, {data.__name__} {rows:,} x {columns:,}"
    return Job(
        f"linear-{label}", title, partial(data, rows, columns), contestants, model_error, target
    )


JOBS = [
    fit_job("ols", "LinearRegression", normal, 500_000, 100, 2),
    fit_job("ridge", "Ridge", normal, 500_000, 100, 2),
    fit_job("bayes", "BayesianRidge", normal, 500_000, 100, 10),
    fit_job("small-ols", "LinearRegression", normal, 300, 8, 2),
    fit_job("small-ridge", "Ridge", normal, 300, 8, 2),
    fit_job("small-bayes", "BayesianRidge", normal, 300, 8, 2),
    Job(
        "linear-one-row",
        "Ridge, predict one row",
        partial(normal, 300, 8),
        {who: partial(predict_one, "Ridge", module) for who, module in MODULES.items()},
        lambda prediction, _, y: abs(float(prediction[0] - y[0])),
        5,
    ),
    fit_job("narrow", "Ridge", normal, 2_000_000, 8, None),
    fit_job("square", "Ridge", normal, 10_000, 1_500, None),
    fit_job("wide", "Ridge", normal, 1_000, 10_000, None),
    fit_job("collinear", "LinearRegression", collinear, 200_000, 100, None),
]
