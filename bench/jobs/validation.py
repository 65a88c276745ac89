"""Tuning kernel ridge regression. The error is the RMSE on rows that no contestant saw."""

from functools import partial
from typing import Any

import numpy as np
from job import Job, SkippedError, Work, digits

import mercer
from jobs.kernel_ridge import Problem, model_error, real, sklearn_ridge, split

ALPHAS = np.logspace(-5, 0, 10)
GAMMAS = [0.03, 0.06, 0.125, 0.25]


def ours(problem: Problem, **grid: Any) -> Work:
    return partial(mercer.KernelRidgeCV(**grid).fit, problem.x, problem.y)


def grid_search(problem: Problem) -> Work:
    from sklearn.model_selection import GridSearchCV

    search = GridSearchCV(sklearn_ridge(kernel="rbf"), {"alpha": ALPHAS, "gamma": GAMMAS}, cv=5)
    return partial(search.fit, problem.x, problem.y)


def himalaya(problem: Problem, gammas: list[float]) -> Work:
    try:
        from himalaya.kernel_ridge import KernelRidgeCV
    except ImportError as error:
        raise SkippedError("himalaya is not installed") from error

    def fit(gamma: float) -> Any:
        model = KernelRidgeCV(ALPHAS, kernel="rbf", kernel_params={"gamma": gamma}, cv=5)
        return model.fit(problem.x, problem.y)

    return lambda: max(map(fit, gammas), key=lambda model: np.mean(model.cv_scores_))


def many_targets() -> tuple[Problem]:
    """Predicts 2,000 mixtures of the lower half of each image from the upper half."""
    images = digits(3_000)
    mixtures = images[:, 392:] @ np.random.default_rng(0).normal(size=(392, 2_000))
    return split(images[:, :392].copy(), mixtures, 2_000)


KIN40K = partial(real, "kin40k.csv.gz", 3_000)
PEERS = {"GridSearchCV": grid_search, "himalaya": partial(himalaya, gammas=GAMMAS)}
ON_GRID = partial(ours, alphas=ALPHAS, gammas=GAMMAS)

JOBS = [
    Job(
        "cv-grid",
        "Tune kernel ridge, 4 gammas x 10 alphas, kin40k 3,000",
        KIN40K,
        {"Mercer": ON_GRID, "Mercer, 5 folds": partial(ON_GRID, cv=5), **PEERS},
        model_error,
        5,
    ),
    Job(
        "cv-search",
        "The same, by our own search",
        KIN40K,
        {"Mercer": ours, **PEERS},
        model_error,
        10,
    ),
    Job(
        "cv-targets",
        "An alpha for each of 2,000 targets, 2,000 x 392",
        many_targets,
        {
            "Mercer": partial(ours, alphas=ALPHAS, gammas=[0.03], alpha_per_target=True),
            "himalaya": partial(himalaya, gammas=[0.03]),
        },
        model_error,
    ),
]
