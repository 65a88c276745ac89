import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from mercer import Kernel, KernelRidge

STATIONARY = ["rbf(l=1.5)", "laplace_l1(l=2)", "laplace_l2(l=2)", "matern32(l=1)", "matern52(l=1)"]
stationary = st.sampled_from(STATIONARY).map(Kernel)
kernels = st.recursive(
    stationary | st.sampled_from(["linear", "cosine", "tanimoto", "poly(gamma=0.1)"]).map(Kernel),
    lambda k: st.builds(Kernel.__add__, k, k) | st.builds(Kernel.__mul__, k, k),
    max_leaves=3,
)


@st.composite
def points(draw):
    """Multiples of 1/64, which stay exact when shifted by a whole number."""
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    shape = draw(st.integers(1, 150)), draw(st.sampled_from([1, 2, 5]))
    return rng.integers(-128, 128, shape) / 64


@given(kernels, points())
def test_gram_matrices_are_symmetric_and_positive_semi_definite(k, X):
    K = k(X)
    assert_array_equal(K, K.T)
    assert np.linalg.eigvalsh(K)[0] >= -1e-12 * len(X) * abs(K).max()
    assert_allclose(k.diag(X), K.diagonal(), atol=2e-12 * abs(K).max(), rtol=0)


@given(kernels, points())
def test_printed_kernels_are_the_same_kernels(k, X):
    assert_array_equal(Kernel(str(k))(X), k(X))


@given(stationary, points(), st.integers(-(10**9), 10**9))
def test_shifting_changes_no_stationary_kernel(k, X, shift):
    assert_allclose(k(X + shift), k(X), atol=2e-12, rtol=0)


@given(kernels, points(), st.booleans())
def test_weights_repeat_and_remove_rows(k, X, intercept):
    y, counts = np.cos(X).sum(axis=1), (np.arange(len(X)) + 2) % 3
    model = KernelRidge(kernel=k, fit_intercept=intercept)
    weighted = model.fit(X, y, sample_weight=counts).predict(X)
    repeated = model.fit(X.repeat(counts, axis=0)[::-1], y.repeat(counts)[::-1]).predict(X)
    assert_allclose(weighted, repeated, atol=1e-7)


@given(kernels, points())
def test_precomputed_input_and_single_rows_agree(k, X):
    y = np.cos(X).sum(axis=1)
    model = KernelRidge(kernel=k).fit(X, y)
    batch = model.predict(X)
    assert_allclose(KernelRidge(kernel="precomputed").fit(k(X), y).predict(k(X)), batch, atol=1e-7)
    assert_allclose(model.predict(X[-1:]), batch[-1:], atol=1e-9)
