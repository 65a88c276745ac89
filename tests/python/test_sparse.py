"""Sparse rows: every model agrees with its dense self, and none expands a million columns."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import gaussian_process, linear_model
from sklearn.base import clone
from sklearn.gaussian_process.kernels import RBF, DotProduct, Matern, WhiteKernel
from sklearn.metrics.pairwise import pairwise_kernels

import mercer
from mercer import GaussianProcessRegressor, Kernel

pytestmark = pytest.mark.filterwarnings(
    "ignore::mercer.MercerWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)

MILLION = 10**6


def words(rows, columns, per_row=8, seed=0):
    """Rows whose low columns are common and whose high ones are rare, and targets."""
    rng = np.random.default_rng(seed)
    places = np.repeat(np.arange(rows), per_row), (columns ** rng.random(rows * per_row)) - 1
    entries = rng.uniform(0.1, 0.5, rows * per_row), (places[0], places[1].astype(int))
    X = sparse.csr_matrix(entries, shape=(rows, columns))
    return X, X[:, :9] @ np.sin(np.arange(9)) + 0.05 * rng.normal(size=rows)


def outputs(model, X):
    return model.predict(X) if hasattr(model, "predict") else model.transform(X)


def fitted(model, X, y):
    return clone(model).fit(X, y > np.median(y) if isinstance(model, mercer.SVC) else y)


WIDE_MODELS = [
    mercer.KernelRidge(),
    mercer.KernelRidge(kernel="chi2", fit_intercept=True),
    mercer.KernelRidge(kernel=Kernel("matern52")),
    mercer.KernelRidgeCV(kernel=Kernel("rbf(l=2)")),
    GaussianProcessRegressor(Kernel("rbf")),
    GaussianProcessRegressor(RBF() + WhiteKernel()),
    mercer.SVC(gamma=1, tol=1e-9),
    mercer.SVR(kernel="linear", tol=1e-9),
    mercer.Ridge(),
    mercer.LinearRegression(),
    mercer.Nystroem(gamma=1, n_components=20, random_state=0),
    mercer.KernelPCA(3, kernel="rbf", gamma=1),
]
NARROW_MODELS = [
    mercer.BayesianRidge(),
    mercer.RBFSampler(random_state=0),
    mercer.PolynomialKernelFeatures(),
    mercer.AutoKernelRegressor(kernel="rbf", scale="none"),
]


@pytest.mark.parametrize("model", WIDE_MODELS + NARROW_MODELS, ids=repr)
def test_storage_makes_no_difference(model):
    (X, y), (X_new, _) = words(60, 50, 3), words(9, 50, 3, seed=1)
    expected = outputs(fitted(model, X.toarray(), y), X_new.toarray())
    model = fitted(model, X, y)
    assert_allclose(outputs(model, X_new), expected, atol=1e-6)
    assert_allclose(outputs(model, X_new.toarray()), expected, atol=1e-6)


@pytest.mark.parametrize("model", WIDE_MODELS, ids=repr)
def test_empty_columns_make_no_difference(model):
    X, y = words(150, MILLION)
    narrow = X[:, np.unique(X.indices)].toarray()
    wide = fitted(model, X[:140], y[:140])
    assert len(pickle.dumps(wide)) < 40 * MILLION
    found = outputs(pickle.loads(pickle.dumps(wide)), X[140:])
    if isinstance(getattr(model, "kernel", None), Kernel) and "l=" not in str(model.kernel):
        # Only wide data gets one length for all columns, so the tuned kernel is carried over.
        model = clone(model).set_params(kernel=wide.kernel_)
        if isinstance(model, GaussianProcessRegressor):
            model.set_params(noise=wide.noise_, optimizer=None)
    expected = outputs(fitted(model, narrow[:140], y[:140]), narrow[140:])
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "expression"),
    [("rbf", "rbf(gamma=1)"), ("laplacian", "laplace_l1(gamma=1)"), ("cosine", "cosine")],
)
def test_the_widest_rows(name, expression):
    X, _ = words(500, 2**31 - 1, 20)
    _, places = np.unique(X.indices, return_inverse=True)
    narrow = sparse.csr_matrix((X.data, places, X.indptr))
    expected = pairwise_kernels(narrow, metric=name, filter_params=True, gamma=1)
    K = Kernel(expression)(X)
    assert_allclose(K, expected, atol=1e-13)
    assert_array_equal(K, K.T)


def test_a_million_columns_can_be_checked_and_chosen_from():
    X, _ = words(80, MILLION)
    assert not mercer.check_kernel("power(degree=3, gamma=1, coef0=-3)", X).is_psd
    expected = Kernel("rbf(l=1)")(X[:, 2:90].toarray())
    columns = ", ".join(map(str, range(2, 90)))
    assert_allclose(Kernel(f"rbf[{columns}](l=1)")(X), expected, atol=1e-14)


def test_unsorted_and_repeated_indices_are_summed_in_a_copy():
    indices = np.array([5, 1, 5, 0], np.int64)
    X = sparse.csr_array(([1.0, 2, 3, 4], indices, [0, 3, 4]), shape=(2, 6))
    assert_array_equal(Kernel("linear")(X), [[20, 0], [0, 16]])
    assert_array_equal(X.indices, [5, 1, 5, 0])


def test_bad_entries_are_named():
    X = sparse.csr_matrix(([1.0, np.inf], [1, 70], [0, 1, 2]), shape=(2, 99))
    with pytest.raises(ValueError, match="infinity at row 1, column 70"):
        Kernel("linear")(X)
    X.indices[1] = 99
    with pytest.raises(ValueError, match="the index 99 in row 1"):
        Kernel("linear")(X)


@pytest.mark.parametrize(
    "kernel", [2 * Matern(1.5, nu=2.5) + DotProduct(), RBF(np.linspace(1, 2, 90))], ids=type
)
def test_the_evidence_gradient(kernel):
    X, y = words(260, 90, 3)
    settings = {"kernel": kernel, "alpha": 0.1, "optimizer": None}
    ours = GaussianProcessRegressor(**settings).fit(X, y)
    theirs = gaussian_process.GaussianProcessRegressor(**settings).fit(X.toarray(), y)
    found, expected = (m.log_marginal_likelihood(kernel.theta, True)[1] for m in (ours, theirs))
    assert_allclose(found, expected, atol=1e-9)


def test_input_gradients():
    (X, y), (X_new, _) = words(260, 90, 3), words(11, 90, 3, seed=1)
    model = mercer.KernelRidge(kernel="rbf", gamma=0.5).fit(X, y)
    weights = pairwise_kernels(X_new, X, "rbf", gamma=0.5) * model.dual_coef_
    expected = weights @ X - weights.sum(axis=1, keepdims=True) * X_new.toarray()
    assert_allclose(model.predict_gradient(X_new), expected, atol=1e-12)


def test_a_process_takes_more_sparse_rows(tmp_path):
    X, y = words(50, MILLION)
    model = GaussianProcessRegressor(Kernel("rbf(l=1)"), noise=0.1, mean="zero", optimizer=None)
    whole = clone(model).fit(X, y)
    model.fit(X[:40], y[:40]).add_rows(X[40:], y[40:]).save(tmp_path / "gp.mercer")
    grown = mercer.load(tmp_path / "gp.mercer")
    assert (grown.X_train_ != X).nnz == 0
    assert_allclose(grown.L_, whole.L_, atol=1e-12)
    for options in ({"return_std": True}, {"return_cov": True}):
        for pair in zip(*(m.predict(X[::7], **options) for m in (grown, whole)), strict=True):
            assert_allclose(*pair, atol=1e-10)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_wide_ridge_with_weights_and_a_large_column(fit_intercept, rng):
    X, y = words(90, MILLION)
    X = sparse.hstack([X, 1e3 * rng.normal(size=(90, 1))], "csr")
    used, y, weights = np.unique(X.indices), np.c_[y, y**2], rng.integers(0, 4, 90)
    settings = {"alpha": np.array([0.1, 3]), "fit_intercept": fit_intercept}
    ours = mercer.Ridge(**settings).fit(X, y, weights)
    theirs = linear_model.Ridge(**settings, solver="svd").fit(X[:, used].toarray(), y, weights)
    assert_allclose(ours.coef_[:, used], theirs.coef_, atol=1e-9)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-9)
    with pytest.raises(ValueError, match="too wide"):
        ours.predict_std(X)


@pytest.mark.parametrize(
    "kind", [mercer.KernelRidge, mercer.SVR, mercer.KernelPCA, GaussianProcessRegressor]
)
def test_a_precomputed_matrix_may_be_sparse(kind):
    X, y = words(60, 500, 3)
    K, model = X @ X.T, kind(kernel="precomputed")
    expected = outputs(fitted(model, K.toarray(), y), K.toarray())
    assert_allclose(outputs(fitted(model, K, y), K), expected, atol=1e-8)
    assert mercer.check_kernel("precomputed", K).is_psd
