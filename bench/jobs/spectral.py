"""Kernel PCA, whose error is the worst residual over the first eigenvalue, and Mercer's condition,
whose error is 1 for a wrong verdict."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from job import Array, Job, Work, digits, regression

import mercer


def points(name: str, rows: int, gamma: float, count: int) -> tuple[Array, float, int]:
    return digits(rows) if name == "digits" else regression(f"{name}.csv.gz", rows)[0], gamma, count


def our_pca(x: Array, gamma: float, count: int) -> Work:
    return partial(mercer.KernelPCA(count, kernel="rbf", gamma=gamma).fit, x)


def sklearn_pca(solver: str, x: Array, gamma: float, count: int) -> Work:
    from sklearn.decomposition import KernelPCA

    return partial(KernelPCA(count, kernel="rbf", gamma=gamma, eigen_solver=solver).fit, x)


def residual(model: Any, x: Array, gamma: float, _count: int) -> float:
    vectors, values = model.eigenvectors_, model.eigenvalues_
    images = mercer.Kernel(f"rbf(gamma={gamma})").matvec(x, vectors - vectors.mean(axis=0))
    misfits = images - images.mean(axis=0) - vectors * values
    return float(np.linalg.norm(misfits, axis=0).max() / values[0])


def pca_job(name: str, data: tuple[str, int, float, int], target: float | None = None) -> Job:
    title = f"Kernel PCA, {data[3]} components, {data[0]} {data[1]:,}"
    contestants: dict[str, Callable[..., Work]] = {
        "Mercer": our_pca,
        "scikit-learn": partial(sklearn_pca, "arpack"),
    }
    return Job(name, title, partial(points, *data), contestants, residual, target)


def similarities(rows: int, valid: bool) -> tuple[Array, bool]:
    """An invalid one shows it only in its last row, which is the slowest case."""
    k = mercer.Kernel("rbf(gamma=0.125)")(regression("kin40k.csv.gz", rows)[0])
    k[-1, -1] = 1 if valid else 0.9
    return k, valid


def our_verdict(k: Array, _valid: bool) -> Work:
    return lambda: mercer.check_kernel(k).is_psd


def numpy_verdict(k: Array, _valid: bool) -> Work:
    return lambda: np.linalg.eigvalsh(k)[0] > -1e-10


def wrong(verdict: bool, _k: Array, valid: bool) -> float:
    return float(verdict != valid)


def check_job(name: str, rows: int, valid: bool, target: float | None = None) -> Job:
    title = f"Mercer verdict, {rows:,} x {rows:,}{'' if valid else ', refuted by its last row'}"
    contestants: dict[str, Callable[..., Work]] = {"Mercer": our_verdict, "eigvalsh": numpy_verdict}
    return Job(name, title, partial(similarities, rows, valid), contestants, wrong, target)


JOBS = [
    pca_job("pca-fit", ("kin40k", 10_000, 0.125, 8), 3),
    pca_job("pca-small", ("kin40k", 300, 0.125, 8), 2),
    pca_job("pca-many", ("pol", 4_000, 0.05, 50)),
    pca_job("pca-wide", ("digits", 5_000, 0.02, 2)),
    check_job("check-valid", 4_000, True, 6),
    check_job("check-refuted", 4_000, False),
    check_job("check-small", 300, True, 2),
]
