import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer
from mercer import Kernel, KernelRepair, KernelRidge, check_kernel

CHAIN = np.array([[1.0, 1, 0], [1, 1, 1], [0, 1, 1]])


def assert_refutes(found, K):
    assert found.verdict == "not a kernel"
    assert not found
    c = found.witness.astype(np.longdouble)
    assert_allclose(float(c @ c), 1)
    assert_allclose(float(c @ K @ c), found.value, rtol=1e-3)
    assert found.value < -found.tolerance <= 0


def with_spectrum(rng, values):
    Q = np.linalg.qr(rng.normal(size=(len(values), len(values))))[0]
    K = Q * values @ Q.T
    return (K + K.T) / 2


def test_worked_values():
    smooth = check_kernel(Kernel("rbf(sigma=1)")(np.linspace(0, 1, 50)[:, None]))
    assert smooth.verdict == "valid"
    assert abs(smooth.min_eigenvalue) < 1e-13
    assert_refutes(check_kernel(CHAIN), CHAIN)
    assert_allclose(check_kernel(CHAIN).min_eigenvalue, 1 - np.sqrt(2))
    sigmoid = check_kernel("sigmoid(gamma=1, coef0=-1)", [[1], [2]])
    assert_allclose(sigmoid.min_eigenvalue, -0.4121754, atol=1e-7)
    lopsided = check_kernel([[2, 1], [0, 2]])
    assert (lopsided.is_psd, lopsided.asymmetric_entry) == (False, (0, 1))
    periodic = check_kernel("periodic(l=1, period=1)", [[0, 0], [1, 0], [0, 1]])
    assert periodic.proven
    assert abs(periodic.min_eigenvalue) < 1e-14


@pytest.mark.parametrize("n", [2, 3, 30, 97, 400])
@pytest.mark.parametrize("depth", [1e-1, 1e-5, 1e-9])
def test_verdict_follows_the_least_eigenvalue_under_any_scaling(rng, n, depth):
    values = np.append(rng.uniform(0.1, 1, n - 1) * (np.arange(n - 1) % 3 == 0), 0)
    for scales in (np.ones(n), 10.0 ** rng.uniform(-60, 60, n), np.full(n, 1e-140)):
        values[-1] = 0
        assert (
            check_kernel(with_spectrum(rng, values) * np.outer(scales, scales)).verdict == "valid"
        )
        values[-1] = -depth
        K = with_spectrum(rng, values) * np.outer(scales, scales)
        assert_refutes(check_kernel(K), K)


@pytest.mark.parametrize(
    "K", [[[-1e-300]], [[0, 1], [1, 0]], [[0, 1e-9], [1e-9, 5]], [[1e20, 0], [0, -1e-3]]]
)
def test_small_cases_are_refuted(K):
    assert_refutes(check_kernel(K), np.array(K))


def test_matrices_as_peers_compute_them_are_valid(rng):
    X = rng.normal(size=(300, 3))
    X[:5] = X[5:10]
    X[10] = 0
    centring = np.eye(300) - 1 / 300
    wide = rbf_kernel(X, gamma=0.01)
    for K in (X @ X.T, (X @ X.T + 1) ** 5, wide, centring @ wide @ centring, 0 * wide):
        assert check_kernel(K).verdict == "valid"
    X = X.astype(np.float32)
    for K in (X @ X.T, (X @ X.T).astype(float), rbf_kernel(X, gamma=0.01), Kernel("rbf(l=4)")(X)):
        assert "within the entries' rounding (float32)" in check_kernel(K).summary


@pytest.mark.parametrize("n", [5, 60, 500])
def test_rounding_excuses_only_what_it_explains(rng, n):
    K = rbf_kernel(rng.uniform(size=(n, 1)), gamma=0.2).round(3)
    assert_refutes(check_kernel(K), K)
    assert check_kernel(K, rounding=5e-4).verdict == "valid within rounding"
    assert check_kernel(K, digits=3).verdict == "valid within rounding"
    K[-3:], K[:, -3:] = 0, 0
    K[-3:, -3:] = 0.1 * CHAIN
    assert_refutes(check_kernel(K, rounding=5e-4), K)


@pytest.mark.parametrize(
    "text", ["sigmoid", "sigmoid[3](coef0=0) + 0.1 * rbf", "additive_chi2", "power(degree=1.5)"]
)
def test_a_search_gives_a_few_points_that_refute(text):
    found = check_kernel(text)
    assert len(found.points) <= 8
    assert_refutes(found, Kernel(found.kernel)(found.points))
    assert_array_equal(check_kernel(text).points, found.points)


def test_finding_nothing_proves_nothing(rng):
    assert check_kernel("rbf * poly + 2 * cosine[a, b]").proven
    for found in (
        check_kernel("power(degree=3)"),
        check_kernel(rbf_kernel),
        check_kernel(rbf_kernel, rng.normal(size=(40, 2))),
    ):
        assert found.is_psd
        assert not found.proven
        assert "proves nothing" in str(found)


def test_callbacks(rng):
    def ring(X, Y):
        return np.exp(-2 * np.sin(np.pi * np.linalg.norm(X[:, None] - Y, axis=2)) ** 2)

    assert check_kernel(ring, n_columns=1).is_psd
    found = check_kernel(ring)
    assert found.points.shape[1] == 2
    assert_refutes(found, ring(found.points, found.points))

    def leaning(X, Y):
        return rbf_kernel(X, Y) + 1e-3 * X[:, :1]

    assert check_kernel(leaning, rng.normal(size=(300, 2))).asymmetric_entry
    assert len(check_kernel(leaning).points) == 2
    with pytest.raises(ZeroDivisionError):
        check_kernel(lambda X, Y: 1 / 0)


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        ([np.ones((2, 3))], {}, "square"),
        ([[[1, np.nan], [0, 1]]], {}, "NaN at row 0, column 1"),
        ([np.ones((0, 0))], {}, "empty"),
        ([CHAIN, CHAIN], {}, "K is a matrix"),
        ([CHAIN], {"rounding": -1}, "rounding is '-1'"),
        (["precomputed"], {}, "without its matrix"),
        (["sigmoid[a]"], {}, "no column names"),
        (["chi2", [[-1]]], {}, "-1"),
    ],
)
def test_bad_input(arguments, settings, words):
    with pytest.raises(ValueError, match=words):
        check_kernel(*arguments, **settings)


@parametrize_with_checks([KernelRepair(), KernelRepair("flip"), KernelRepair("shift")])
def test_scikit_learn_accepts_the_repair(estimator, check):
    check(estimator)


@pytest.mark.parametrize("method", ["clip", "flip", "shift"])
def test_repair_against_numpy(rng, method, tmp_path):
    K, rows = with_spectrum(rng, rng.normal(size=60)), rng.normal(size=(1100, 60))
    values, V = np.linalg.eigh(K)
    changed = {"clip": values.clip(0), "flip": abs(values), "shift": values - values[0]}[method]
    repair = KernelRepair(method)
    repaired = repair.fit_transform(K)
    assert_allclose(repaired, V * changed @ V.T, atol=1e-13)
    assert_array_equal(repaired, repaired.T)
    assert check_kernel(repaired).verdict == "valid"
    assert_allclose(repair.distance_, np.linalg.norm(repaired - K))
    carried = rows if method == "shift" else rows @ (V * (changed / values) @ V.T)
    assert_allclose(repair.transform(rows), carried, atol=1e-11)
    repair.save(tmp_path / "m")
    for copy in (mercer.load(tmp_path / "m"), pickle.loads(pickle.dumps(repair))):
        assert copy.method == method
        assert_array_equal(copy.transform(rows), repair.transform(rows))


def test_repair_edges(rng):
    assert_allclose(KernelRepair().fit(CHAIN).distance_, 0.414214, atol=1e-6)
    assert_array_equal(KernelRepair().fit_transform(-np.eye(3)), np.zeros((3, 3)))
    scales = np.outer(*[10.0 ** np.linspace(-8, 8, 20)] * 2)
    valid = with_spectrum(rng, np.arange(20.0)) * scales
    assert_array_equal(KernelRepair().fit_transform(valid), valid)
    for method in ("clip", "flip", "shift"):
        K = with_spectrum(rng, np.arange(20.0) - 3) * scales
        assert check_kernel(KernelRepair(method).fit_transform(K)).verdict == "valid"
    frame = pd.DataFrame(CHAIN, columns=list("abc"))
    assert list(KernelRepair().set_output(transform="pandas").fit_transform(frame)) == list("abc")
    with pytest.raises(ValueError, match="not symmetric"):
        KernelRepair().fit([[2, 1], [0, 2]])
    with pytest.raises(ValueError, match="clip, flip or shift"):
        KernelRepair("trim").fit(CHAIN)


def test_repair_under_cross_validation(data):
    X, y, _ = data
    K, expected = np.tanh(X @ X.T / 3 - 1), np.empty(len(y))
    for train, test in KFold(3).split(K):
        values, V = np.linalg.eigh(K[np.ix_(train, train)])
        weights = V * ((values > 0) / (values.clip(0) + 1)) @ V.T @ y[train]
        expected[test] = K[np.ix_(test, train)] @ weights
    pipeline = make_pipeline(KernelRepair(), KernelRidge(kernel="precomputed"))
    assert_allclose(cross_val_predict(pipeline, K, y, cv=KFold(3)), expected, atol=1e-8)


def test_the_asymmetry_of_a_subtraction_is_rounding():
    K = Kernel("rbf(l=3)")(np.random.default_rng(0).normal(size=(200, 3)))
    seen, across, new = K[:100, :100] + 1e-4 * np.eye(100), K[:100, 100:], K[100:, 100:]
    posterior = new - across.T @ np.linalg.solve(seen, across)
    assert check_kernel(posterior).is_psd
    assert "not symmetric" in check_kernel(posterior, rounding=0).summary
    spoiled = posterior - 1e-9 * np.eye(100)
    assert_refutes(check_kernel(spoiled), spoiled)
