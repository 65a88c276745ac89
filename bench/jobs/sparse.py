"""Sparse rows like those of text: a million columns whose frequencies follow Zipf's law."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from job import Array, Job, Work, relative_error

import mercer

COLUMNS, WORDS, TEST_ROWS = 10**6, 100, 1_000
SAMPLE = slice(None, None, 499)


def documents(rows: int) -> tuple[Any, Array, Any, Array]:
    """Training and test rows of unit length, with logarithmic weights, and their targets."""
    from scipy import sparse
    from sklearn.preprocessing import normalize

    rng, count = np.random.default_rng(0), rows + TEST_ROWS
    words = (COLUMNS ** rng.random(count * WORDS)).astype(np.int32) - 1
    entries = np.log(words + 2), (np.repeat(np.arange(count, dtype=np.int32), WORDS), words)
    x = normalize(sparse.csr_matrix(entries, shape=(count, COLUMNS)))
    y = x[:, :300] @ rng.normal(size=300)
    y = (y - y.mean()) / y.std()
    return x[:rows], y[:rows], x[rows:], y[rows:]


def sklearn_gram(x: Any, *_: Any) -> Work:
    from sklearn.metrics.pairwise import rbf_kernel

    return partial(rbf_kernel, x, gamma=1)


def gram_error(k: Array, x: Any, *_: Any) -> float:
    wide = x.astype(np.longdouble)
    norms = np.asarray(wide.multiply(wide).sum(axis=1))
    exact = np.exp(2 * (wide[SAMPLE] @ wide.T).toarray() - norms[SAMPLE] - norms.T)
    return relative_error(k[SAMPLE], exact)


def fit(module: str, name: str, settings: dict[str, Any], x: Any, y: Array, *_: Any) -> Work:
    model = getattr(import_module(module), name)(**settings)
    return partial(model.fit, x, y > 0 if name == "SVC" else y)


def test_error(model: Any, _x: Any, _y: Array, x: Any, y: Array) -> float:
    """The share of test rows misclassified, or the RMSE."""
    if hasattr(model, "classes_"):
        return float(np.mean(model.predict(x) != (y > 0)))
    return float(np.sqrt(np.mean((model.predict(x) - y) ** 2)))


def fit_job(module: str, name: str, rows: int, **settings: Any) -> Job:
    contestants: dict[str, Any] = {
        "Mercer": partial(fit, "mercer", name, settings),
        "scikit-learn": partial(fit, f"sklearn.{module}", name, settings),
    }
    title = f"{name} fit, {rows:,} documents"
    return Job(f"sparse-{name.lower()}", title, partial(documents, rows), contestants, test_error)


JOBS = [
    Job(
        "sparse-gram",
        "Gaussian Gram matrix, 4,000 documents",
        partial(documents, 4_000),
        {
            "Mercer": lambda x, *_: partial(mercer.Kernel("rbf(gamma=1)"), x),
            "scikit-learn": sklearn_gram,
        },
        gram_error,
    ),
    fit_job("kernel_ridge", "KernelRidge", 4_000, kernel="rbf", gamma=1, alpha=0.1),
    fit_job("svm", "SVC", 2_500, gamma=1, C=10),
    fit_job("linear_model", "Ridge", 20_000, alpha=0.1, tol=1e-12),  # Mercer always goes that far
]
