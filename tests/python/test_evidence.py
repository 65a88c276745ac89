"""scikit-learn's kernel objects, against scikit-learn."""

import warnings

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import (
    RBF,
    DotProduct,
    ExpSineSquared,
    Matern,
    PairwiseKernel,
    RationalQuadratic,
    WhiteKernel,
)
from sklearn.gaussian_process.kernels import ConstantKernel as Constant

from mercer import Kernel
from mercer._binding import Context
from mercer._evidence import Evidence
from mercer._sklearn_kernels import UntranslatableError, translate

ALPHA = 0.01
KERNELS = [
    (RBF(0.7), 2),
    (2.0 * RBF([0.5, 3.0], [(0.1, 10), (1, 4)]) + WhiteKernel(0.3), 2),
    *((Constant(1.5) * Matern([0.5, 2.0], nu=nu), 2) for nu in (0.5, 1.5, 2.5, np.inf)),
    (WhiteKernel(0.2) + RationalQuadratic(0.8, 1.7) * Constant(2.0, "fixed"), 2),
    (RationalQuadratic(0.8, 1.7, alpha_bounds="fixed") + WhiteKernel(0.1, "fixed"), 2),
    (RBF(5.0) * ExpSineSquared(1.2, 3.1) + WhiteKernel(0.1), 1),
    (ExpSineSquared(1.2, 3.1, length_scale_bounds="fixed"), 1),
    ((DotProduct(0.6) + RBF(1.0)) * Constant(0.5), 2),
    (0.1 * DotProduct(0.6) ** 3 + Constant(0.5, "fixed") * WhiteKernel(0.1), 2),
    ((Matern(1.5) + Constant(0.5)) ** 2 + WhiteKernel(0.1), 2),
    (Constant(2.0) * (RBF(1.0) + WhiteKernel(0.1)) + WhiteKernel(0.05), 2),
    ((RBF(1.0) + WhiteKernel(0.1)) ** 2, 2),
    (WhiteKernel(0.5), 2),
]


def sample(columns, rows=40):
    random = np.random.default_rng(0)
    x = random.uniform(-3, 3, (rows, columns))
    y = np.column_stack([np.sin(2 * x[:, 0]) + x[:, -1] / 3, np.cos(2 * x[:, 0])])
    return x, y + 0.2 * random.normal(size=y.shape)


def peer(kernel, x, y, **settings):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return GaussianProcessRegressor(kernel, alpha=ALPHA, **settings).fit(x, y)


@pytest.mark.parametrize(("kernel", "columns"), KERNELS, ids=str)
def test_values_evidence_and_gradient_match(kernel, columns):
    x, y = sample(columns)
    x[1], y[1] = x[0], y[0]
    translation = translate(kernel, columns)
    gram = Kernel(translation.expression())(x) + translation.noise * np.eye(len(x))
    np.testing.assert_allclose(gram, kernel(x), rtol=1e-10, atol=1e-11)

    expected = peer(kernel, x, y, optimizer=None).log_marginal_likelihood(kernel.theta, True)
    evidence = Evidence(Context(), x, y, ALPHA)
    value, gradient = evidence.value_and_gradient(kernel)
    assert value == pytest.approx(expected[0], rel=1e-9)
    assert evidence.value(kernel) == pytest.approx(value, rel=1e-12)
    np.testing.assert_allclose(gradient, expected[1], rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize(("kernel", "columns"), KERNELS, ids=str)
def test_the_search_gets_as_high(kernel, columns):
    x, y = sample(columns)
    theirs = peer(kernel, x, y)
    fitted, value = Evidence(Context(), x, y, ALPHA).maximise(kernel)
    assert value >= theirs.log_marginal_likelihood_value_ - 1e-3
    assert theirs.log_marginal_likelihood(fitted.theta) == pytest.approx(value, rel=1e-7)
    assert np.all(np.abs(fitted.theta - np.clip(fitted.theta, *kernel.bounds.T)) < 1e-12)


def test_a_start_in_the_wrong_units_does_not_strand_the_search():
    steps = np.arange(15.0)
    evidence = Evidence(Context(), 3600 * steps[:, None], np.sin(steps / 2), 1e-10)
    fitted, _ = evidence.maximise(Constant() * RBF())
    assert 3 < fitted.k2.length_scale / 3600 < 10


def test_a_singular_covariance_has_no_evidence():
    evidence = Evidence(Context(), np.zeros((3, 1)), np.arange(3.0), 0)
    value, gradient = evidence.value_and_gradient(RBF())
    assert value == -np.inf
    assert gradient.tolist() == [0]


@pytest.mark.parametrize(
    "kernel",
    [
        ExpSineSquared(),
        Matern(nu=0.7),
        RBF() ** 0.5,
        PairwiseKernel(),
        WhiteKernel() * DotProduct(),
    ],
    ids=str,
)
def test_kernels_without_an_expression_are_refused(kernel):
    with pytest.raises(UntranslatableError):
        translate(kernel, 2)
