"""Feature maps. The error is that of the features' Gram matrix, on 200 rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from job import Array, Job, Work, digits, regression

import mercer

CHECKED_ROWS = 200


def kin40k(rows: int, dtype: type = np.float64) -> tuple[Array, float]:
    return regression("kin40k.csv.gz", rows)[0].astype(dtype), 0.125


def images() -> tuple[Array, float]:
    return digits(5_000), 0.02


def scikit_learn() -> Any:
    from sklearn import kernel_approximation

    return kernel_approximation


def transform(library: Callable[[], Any], name: str, count: int, x: Array, gamma: float) -> Work:
    transformer = getattr(library(), name)(gamma=gamma, n_components=count, random_state=0)
    return partial(transformer.fit_transform, x)


def gram_error(features: Array, x: Array, gamma: float) -> float:
    features, x = (a[:CHECKED_ROWS].astype(np.float64) for a in (features, x))
    gram = np.exp(-gamma * ((x[:, None] - x) ** 2).sum(axis=2))
    return float(np.linalg.norm(features @ features.T - gram) / np.linalg.norm(gram))


def job(key: str, title: str, data: Any, name: str, count: int, target: float | None = None) -> Job:
    libraries = {"Mercer": lambda: mercer, "scikit-learn": scikit_learn}
    contestants: dict[str, Callable[..., Work]] = {
        who: partial(transform, library, name, count) for who, library in libraries.items()
    }
    return Job(key, title, data, contestants, gram_error, target)


JOBS = [
    job(
        "features-fourier",
        "2,000 Fourier features, kin40k 20,000",
        partial(kin40k, 20_000),
        "RBFSampler",
        2_000,
        target=4,
    ),
    job(
        "features-fourier-float32",
        "the same, float32",
        partial(kin40k, 20_000, np.float32),
        "RBFSampler",
        2_000,
    ),
    job(
        "features-fourier-wide", "2,000 Fourier features, 5,000 x 784", images, "RBFSampler", 2_000
    ),
    job(
        "features-fourier-small",
        "100 Fourier features, 300 rows",
        partial(kin40k, 300),
        "RBFSampler",
        100,
    ),
    job(
        "features-nystroem",
        "1,000 Nystrom features, kin40k 20,000",
        partial(kin40k, 20_000),
        "Nystroem",
        1_000,
    ),
    job(
        "features-nystroem-small",
        "100 Nystrom features, 300 rows",
        partial(kin40k, 300),
        "Nystroem",
        100,
    ),
]
