"""Gram matrices and products with them. Errors are against long double, on a sample of rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from job import Array, Job, Work, digits, regression, relative_error

import mercer

SAMPLE = slice(None, None, 499)
KIN40K_GAMMA = 0.125


def exact_rows(x: Array, gamma: float, power: int = 2) -> Array:
    wide = x.astype(np.longdouble)
    return np.array([np.exp(-gamma * (abs(wide - row) ** power).sum(1)) for row in wide[SAMPLE]])


def gram_error(k: Any, x: Array, gamma: float, power: int = 2) -> float:
    return relative_error(np.asarray(k)[SAMPLE], exact_rows(x, gamma, power))


def product_error(product: Any, x: Array, gamma: float, v: Array) -> float:
    return relative_error(np.asarray(product)[SAMPLE], exact_rows(x, gamma) @ v)


def mercer_gram(x: Array, gamma: float, name: str = "rbf") -> Work:
    return partial(mercer.Kernel(f"{name}(gamma={gamma})"), x)


def sklearn_gram(x: Array, gamma: float, name: str = "rbf") -> Work:
    from sklearn.metrics.pairwise import pairwise_kernels

    return partial(pairwise_kernels, x, metric=name, gamma=gamma)


def onedal_gram(x: Array, gamma: float) -> Work:
    from onedal.primitives import rbf_kernel

    return partial(rbf_kernel, x, gamma=gamma)


def exponent_factors(x: Array, gamma: float) -> tuple[Any, Any]:
    """Tensors whose product is -gamma |x - z|^2, which leaves PyTorch one pass for the rest."""
    import torch

    points = torch.from_numpy(x)
    norms = -gamma * points.square().sum(1, keepdim=True)
    ones = torch.ones_like(norms)
    return torch.cat([2 * gamma * points, norms, ones], 1), torch.cat([points, ones, norms], 1).T


def torch_gram(x: Array, gamma: float) -> Work:
    exponent_factors(x[:1], gamma)

    def work() -> Any:
        left, right = exponent_factors(x, gamma)
        return (left @ right).exp_()

    return work


def torch_l1_gram(x: Array, gamma: float) -> Work:
    import torch

    points = torch.from_numpy(x)
    return lambda: torch.cdist(points, points, p=1).mul_(-gamma).exp_()


def mercer_product(x: Array, gamma: float, v: Array) -> Work:
    return partial(mercer.Kernel(f"rbf(gamma={gamma})").matvec, x, v)


def torch_product(x: Array, gamma: float, v: Array) -> Work:
    import torch

    vector = torch.from_numpy(v)

    def work() -> Any:
        left, right = exponent_factors(x, gamma)
        return torch.cat([(rows @ right).exp_() @ vector for rows in left.split(64)])

    return work


def keops_product(x: Array, gamma: float, v: Array) -> Work:
    from pykeops.numpy import LazyTensor

    distances = ((LazyTensor(x[:, None, :]) - LazyTensor(x[None, :, :])) ** 2).sum(-1)
    kernel = (distances * LazyTensor(np.array([-gamma], x.dtype))).exp()
    return lambda: kernel @ v


def kin40k(rows: int, dtype: str) -> tuple[Array, float]:
    return regression("kin40k.csv.gz", rows)[0].astype(dtype), KIN40K_GAMMA


def kin40k_and_vector(dtype: str) -> tuple[Array, float, Array]:
    x, y = regression("kin40k.csv.gz", 20_000)
    return x.astype(dtype), KIN40K_GAMMA, y.astype(dtype)


GRAMS: dict[str, Callable[..., Work]] = {
    "Mercer": mercer_gram,
    "PyTorch": torch_gram,
    "oneDAL": onedal_gram,
    "scikit-learn": sklearn_gram,
}

JOBS = [
    *(
        Job(
            f"gram-{dtype}",
            f"Gram, kin40k 10,000, {dtype}",
            partial(kin40k, 10_000, dtype),
            GRAMS,
            gram_error,
            target,
        )
        for dtype, target in (("float64", 4), ("float32", 3))
    ),
    Job("gram-wide", "Gram, 10,000 x 784", lambda: (digits(10_000), 0.02), GRAMS, gram_error, 1.7),
    Job(
        "gram-l1",
        "L1 Laplacian Gram, 3,000 x 784",
        lambda: (digits(3_000), 0.01),
        {
            "Mercer": partial(mercer_gram, name="laplace_l1"),
            "PyTorch": torch_l1_gram,
            "scikit-learn": partial(sklearn_gram, name="laplacian"),
        },
        partial(gram_error, power=1),
        10,
    ),
    *(
        Job(
            f"product-{dtype}",
            f"K·v, kin40k 20,000, {dtype}",
            partial(kin40k_and_vector, dtype),
            {"Mercer": mercer_product, "PyTorch": torch_product, "KeOps": keops_product},
            product_error,
            8,
        )
        for dtype in ("float64", "float32")
    ),
]
