"""The automatic fit on raw files. The error is the RMSE on held-out rows, averaged over splits.

The time is that of fitting every split and predicting with error bars, done once.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from job import Array, Job, Work, data_path

import mercer

SPLITS = 3
PEER_TUNING_ROWS = 2_000
COVERAGE_ROWS = 2_000  # each error bar takes n^2 operations
NORMAL_975 = 1.959964

RAW_FILES = [
    *("concrete.csv", "energy.csv", "yacht.csv", "airfoil.csv", "power_plant.csv"),
    *("kin8nm.csv.gz", "wine.csv", "california_housing.csv.gz"),
]

# The exact Gaussian processes of Wang et al. (2019).
PUBLISHED = {"pol": 0.088, "elevators": 0.399, "kin40k": 0.080, "protein": 0.511}


@dataclass(frozen=True)
class Split:
    x: Array
    y: Array
    x_test: Array
    y_test: Array


Forecast = tuple[Array, Array | None]  # the means, and the deviations of the first rows


def split(table: Array, seed: int, train: float, test: float) -> Split:
    table = np.random.default_rng(seed).permutation(table)
    first, last = table[: round(train * len(table))], table[round((1 - test) * len(table)) :]
    return Split(first[:, :-1], first[:, -1], last[:, :-1], last[:, -1])


def read(file: str) -> Array:
    return np.loadtxt(data_path(f"regression/{file}"), delimiter=",", skiprows=1)


def raw(file: str) -> tuple[list[Split]]:
    table = read(file)
    return ([split(table, seed, 0.8, 0.2) for seed in range(SPLITS)],)


def as_published(name: str) -> tuple[list[Split]]:
    """64% to train on and 20% to test, in units of the training targets' deviation."""
    s = split(read(f"{name}.csv.gz"), 0, 0.64, 0.2)
    return ([Split(s.x, s.y / s.y.std(), s.x_test, s.y_test / s.y.std())],)


def with_error_bars(model: Any, x: Array) -> Forecast:
    return model.predict(x), model.predict(x[:COVERAGE_ROWS], return_std=True)[1]


def automatic(s: Split) -> Forecast:
    return with_error_bars(mercer.AutoKernelRegressor().fit(s.x, s.y), s.x_test)


def scaled_gp(s: Split) -> Forecast:
    """Matérn 5/2 with a length for each column, tuned on a sample and fitted on all rows."""
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels
    from sklearn.preprocessing import StandardScaler

    scaler, width = StandardScaler().fit(s.x), s.x.shape[1]
    x, lengths = scaler.transform(s.x), np.full(width, np.sqrt(width))
    kernel = kernels.ConstantKernel() * kernels.Matern(lengths, nu=2.5) + kernels.WhiteKernel(0.1)
    model = GaussianProcessRegressor(kernel, normalize_y=True)
    model.fit(x[:PEER_TUNING_ROWS], s.y[:PEER_TUNING_ROWS])
    if len(x) > PEER_TUNING_ROWS:
        model.set_params(kernel=model.kernel_, optimizer=None).fit(x, s.y)
    return with_error_bars(model, scaler.transform(s.x_test))


def boosting(s: Split) -> Forecast:
    from sklearn.ensemble import HistGradientBoostingRegressor

    return HistGradientBoostingRegressor(random_state=0).fit(s.x, s.y).predict(s.x_test), None


def on_each(method: Callable[[Split], Forecast]) -> Callable[[list[Split]], Work]:
    return lambda splits: lambda: [method(s) for s in splits]


def rmse(forecasts: list[Forecast], splits: list[Split]) -> float:
    errors = [mean - s.y_test for (mean, _), s in zip(forecasts, splits, strict=True)]
    return float(np.mean([np.sqrt(np.mean(error**2)) for error in errors]))


def coverage(forecasts: list[Forecast], splits: list[Split]) -> str:
    inside = [
        np.abs(mean - s.y_test)[: len(std)] <= NORMAL_975 * std
        for (mean, std), s in zip(forecasts, splits, strict=True)
        if std is not None
    ]
    return f"95% intervals hold {np.mean(inside):.1%}" if inside else ""


def accuracy_job(name: str, title: str, data: Callable[[], Any], **peers: Any) -> Job:
    methods = {"Mercer": automatic, **peers}
    contestants = {label: on_each(method) for label, method in methods.items()}
    return Job(name, f"Automatic fit, {title}", data, contestants, rmse, remark=coverage)


PEERS = {"scikit-learn GP": scaled_gp, "HistGradientBoosting": boosting}

JOBS = [
    *(
        accuracy_job(f"auto-{name}", f"{name}, {SPLITS} splits", partial(raw, file), **PEERS)
        for file in RAW_FILES
        for name in [file.split(".")[0]]
    ),
    *(
        accuracy_job(
            f"published-{name}", f"{name} (published: {error:.3f})", partial(as_published, name)
        )
        for name, error in PUBLISHED.items()
    ),
]
