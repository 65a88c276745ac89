"""Support vector machines. The error is the share of test rows misclassified, or the RMSE."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from job import Array, Job, Work, data_path, regression

import mercer

TEST_ROWS = 16_000


@dataclass(frozen=True)
class Problem:
    x: Array
    y: Array
    x_test: Array
    y_test: Array
    settings: dict[str, Any]
    estimator: str = "SVC"


def libsvm_files(name: str, **settings: Any) -> tuple[Problem]:
    from sklearn.datasets import load_svmlight_files

    paths = [data_path(f"classification/{name}{part}.gz") for part in ("", ".t")]
    x, y, x_test, y_test = load_svmlight_files(paths)
    return (Problem(x.toarray(), y, x_test[:TEST_ROWS].toarray(), y_test[:TEST_ROWS], settings),)


def mnist() -> tuple[Problem]:
    table = np.loadtxt(data_path("classification/mnist_10k.csv.gz"), delimiter=",", skiprows=1)
    x, y = table[:, :-1] / 255, table[:, -1].copy()
    return (Problem(x[:8_000], y[:8_000], x[8_000:], y[8_000:], {"C": 10, "gamma": 0.02}),)


def kin40k(rows: int) -> tuple[Problem]:
    x, y = regression("kin40k.csv.gz", rows + 4_000)
    return (Problem(x[:rows], y[:rows], x[rows:], y[rows:], {"C": 10, "gamma": 0.125}, "SVR"),)


def fit(module: str, dtype: str, problem: Problem) -> Work:
    library = mercer if module == "mercer" else import_module(module)
    model = getattr(library, problem.estimator)(**problem.settings, cache_size=2_000)
    return partial(model.fit, problem.x.astype(dtype), problem.y.astype(dtype))


def predict(module: str, problem: Problem) -> Work:
    return partial(fit(module, "float64", problem)().predict, problem.x_test)


def prediction_error(predictions: Array, problem: Problem) -> float:
    if problem.estimator == "SVC":
        return float(np.mean(predictions != problem.y_test))
    return float(np.sqrt(np.mean((predictions - problem.y_test) ** 2)))


def model_error(model: Any, problem: Problem) -> float:
    return prediction_error(model.predict(problem.x_test), problem)


# oneDAL is several times faster than scikit-learn on all but the smallest of these.
FITS: dict[str, Callable[..., Work]] = {
    "Mercer": partial(fit, "mercer", "float64"),
    "oneDAL, float32": partial(fit, "sklearnex.svm", "float32"),
}
PREDICTIONS: dict[str, Callable[..., Work]] = {
    "Mercer": partial(predict, "mercer"),
    "oneDAL": partial(predict, "sklearnex.svm"),
}
CLASSES: dict[str, Callable[[], tuple[Problem]]] = {
    "a9a": partial(libsvm_files, "a9a", C=1, gamma=0.05),
    "ijcnn1": partial(libsvm_files, "ijcnn1", C=32, gamma=2),
    "letter": partial(libsvm_files, "letter.scale", C=16, gamma=4),
    "mnist": mnist,
}

JOBS = [
    *(
        Job(f"svm-fit-{name}", f"SVC fit, {name}", data, FITS, model_error, 2)
        for name, data in CLASSES.items()
    ),
    Job("svm-fit-svr", "SVR fit, kin40k 10,000", partial(kin40k, 10_000), FITS, model_error, 2),
    Job(
        "svm-small",
        "SVR fit, kin40k 300",
        partial(kin40k, 300),
        {**FITS, "scikit-learn": partial(fit, "sklearn.svm", "float64")},
        model_error,
        2,
    ),
    *(
        Job(f"svm-predict-{name}", f"SVC predict, {name}", data, PREDICTIONS, prediction_error)
        for name, data in CLASSES.items()
    ),
]
