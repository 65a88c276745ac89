import pickle
import warnings

import mpmath
import numpy as np
import pytest
from scipy import optimize, sparse, stats
from sklearn import linear_model
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer
from mercer import BayesianLinearRegression, BayesianRidge, KernelRidge, LinearRegression, Ridge

pytestmark = pytest.mark.filterwarnings("ignore:The features are linearly dependent")

T = 1.7e9
X3, Y3 = np.array([[1.0], [2], [3]]), np.array([1.0, 2, 2])
# Refined in twofold precision, in one pass, square, and through the dual.
SHAPES = [(40, 5), (3000, 12), (12, 12), (15, 40)]


def close(actual, expected, tolerance=1e-10):
    atol = tolerance * np.abs(expected).max()
    np.testing.assert_allclose(actual, expected, rtol=0, atol=atol)


def problem(rng, rows, columns, targets=None):
    X = rng.normal(size=(rows, columns)) + rng.normal(size=columns)
    y = X @ rng.normal(size=(columns, targets or 1)) + rng.normal(size=(rows, targets or 1)) + 3
    return X, y if targets else y[:, 0]


def exact_ridge(X, y, alpha, intercept=True):
    """The intercept and weights, from the normal equations in 120 digits."""
    with mpmath.workdps(120):
        A = mpmath.matrix(np.column_stack([np.full(len(X), float(intercept)), X]).tolist())
        penalty = mpmath.diag([int(not intercept)] + [mpmath.mpf(alpha)] * X.shape[1])
        theta = mpmath.lu_solve(A.T * A + penalty, A.T * mpmath.matrix(y.tolist()))
    return np.array(theta.tolist(), dtype=float)[:, 0]


@parametrize_with_checks([LinearRegression(), Ridge(), BayesianRidge(), BayesianLinearRegression()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_worked_values():
    close(LinearRegression(fit_intercept=False).fit(X3, Y3).coef_, [11 / 14], 1e-15)
    for basis in ("poly:2", lambda X: np.hstack([X, X**2])):
        model = LinearRegression(fit_intercept=False, basis=basis).fit(X3, Y3)
        close(model.coef_, [53 / 38, -9 / 38], 1e-15)
        model = Ridge(1, fit_intercept=False, basis=basis, store_dual_coef=True).fit(X3, Y3)
        close(model.coef_, [13 / 21, 1 / 21], 1e-15)
        close(model.dual_coef_, [1 / 3, 4 / 7, -2 / 7], 1e-14)
        close(model.predict([[4]]), [68 / 21], 1e-15)
    model = KernelRidge(1, kernel=mercer.Kernel("linear + poly(degree=2, coef0=0)")).fit(X3, Y3)
    assert model.report_["form"] == "primal"
    close(model.weights_, [13 / 21, 1 / 21], 1e-15)
    close(model.dual_coef_, [1 / 3, 4 / 7, -2 / 7], 1e-14)
    close(model.predict([[4]]), [68 / 21], 1e-15)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("alpha", [None, 0.3, [0.01, 5, 400]])
def test_matches_scikit_learn(rng, shape, intercept, alpha):
    X, y = problem(rng, *shape, targets=3)
    weights = rng.uniform(0.1, 2, len(X))
    name, arguments = (
        ("LinearRegression", ()) if alpha is None else ("Ridge", (np.array(alpha)[()],))
    )
    ours, theirs = (
        getattr(module, name)(*arguments, fit_intercept=intercept).fit(X, y, weights)
        for module in (mercer, linear_model)
    )
    close(ours.coef_, theirs.coef_)
    close(ours.intercept_, theirs.intercept_)
    close(ours.predict(X + 1), theirs.predict(X + 1))
    if alpha is None:
        assert ours.rank_ == theirs.rank_
        close(ours.singular_, theirs.singular_)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("model", [LinearRegression(), Ridge(2), Ridge("auto"), BayesianRidge()])
def test_weights_are_repeats_in_any_order(rng, shape, model):
    X, y = problem(rng, *shape)
    counts = rng.integers(0, 3, len(X))
    rows = rng.permutation(np.repeat(np.arange(len(X)), counts))
    close(model.fit(X, y, counts).predict(X), model.fit(X[rows], y[rows]).predict(X), 1e-4)


@pytest.mark.parametrize("shape", [(40, 5), (9000, 60), (15, 40)])
@pytest.mark.parametrize(
    "arrange",
    [
        np.asfortranarray,
        sparse.csr_matrix,
        lambda X: X.astype(np.float32),
        lambda X: np.asfortranarray(X, np.float32),
        lambda X: X.astype(np.int8),
        lambda X: np.repeat(X[::-1], 2, axis=1)[::-1, ::2],
    ],
)
def test_layouts_and_narrow_types_give_the_same_answer(rng, shape, arrange):
    X, y = problem(rng, *shape)
    X = np.round(10 * X)
    expected = LinearRegression(n_jobs=1).fit(X, y)
    model = LinearRegression(n_jobs=3).fit(arrange(X), y)
    close(model.coef_, expected.coef_, 1e-12)
    close(model.predict(arrange(X)), expected.predict(X), 1e-12)


def test_mixed_units():
    i = np.arange(12.0)
    X, y = np.column_stack([T + 2592000 * i, i % 2]), i + 5 * (i % 2)
    np.testing.assert_allclose(LinearRegression().fit(X, y).coef_, [1 / 2592000, 5], rtol=1e-14)
    np.testing.assert_allclose(BayesianRidge().fit(X, y).coef_, [1 / 2592000, 5], rtol=1e-5)


@pytest.mark.parametrize("model", [LinearRegression(), Ridge("auto", standardize=True)])
def test_units_do_not_matter(rng, model):
    X, y = problem(rng, 50, 4)
    units = np.array([1e-60, 1, 1e9, 1e60])
    expected = model.fit(X, y).coef_
    close(model.fit(X * units, 1e20 * y).coef_ * units / 1e20, expected, 1e-6)


@pytest.mark.parametrize("rows", [60, 4000])
@pytest.mark.parametrize("closeness", [1e-3, 1e-7, 1e-11])
def test_nearly_dependent_columns_get_the_exact_answer(rng, rows, closeness):
    X, y = problem(rng, rows, 5)
    X[:, 4] = X[:, 0] - X[:, 1] + closeness * X[:, 4]
    X[:, 2] += T
    model = LinearRegression().fit(X, y)
    tolerance = 1e-9 if (rows, closeness) == (4000, 1e-3) else 1e-12
    np.testing.assert_allclose([model.intercept_, *model.coef_], exact_ridge(X, y, 0), tolerance)


def test_dependent_columns_get_the_least_norm_in_their_own_units(rng):
    a, b, noise = rng.normal(size=(3, 200))
    group = np.eye(3)[rng.integers(0, 3, 200)]
    y = 2 * a + 10 * b + group @ [1, 2, 6] + noise
    X = np.column_stack([1e-9 * a, 1e9 * b, 3e9 * b, group, np.full(200, 0.1)])
    with pytest.warns(mercer.MercerWarning, match=r"rank 4 of 7"):
        model = LinearRegression().fit(X, y)
    _, w_a, w_b, *levels = exact_ridge(np.column_stack([a, b, group[:, :2]]), y, 0)
    levels = np.array([*levels, 0]) - sum(levels) / 3
    expected = [1e9 * w_a, 1e-10 * w_b, 3e-10 * w_b, *levels, 0]
    np.testing.assert_allclose(model.coef_, expected, rtol=1e-10)


def test_a_rounded_copy_of_a_column_adds_no_rank(rng):
    seconds = T + rng.uniform(0, 100, 50)
    X = np.column_stack([seconds, seconds / 86400])
    assert LinearRegression().fit(X, rng.normal(size=50)).rank_ == 1
    X[:, 1] += 1e-7 * rng.normal(size=50)
    assert LinearRegression().fit(X, rng.normal(size=50)).rank_ == 2
    assert LinearRegression(tol=0.01).fit(X, rng.normal(size=50)).rank_ == 1


@pytest.mark.parametrize("alpha", [1e-40, 1])
def test_wide_data_in_mixed_units(rng, alpha):
    X, y = problem(rng, 8, 20)
    X[:, 7] = T + 1e8 * X[:, 7]
    model = (Ridge(alpha) if alpha == 1 else LinearRegression()).fit(X, y)
    assert model.report_["form"] == "dual"
    np.testing.assert_allclose(model.coef_, exact_ridge(X, y, alpha)[1:], rtol=1e-6)


def test_polynomials_far_from_the_origin():
    i = np.arange(30.0)
    model = LinearRegression(basis="poly:4").fit(T + i[:, None], (i - 9) ** 4 - i)
    close(model.predict([[T + 4.5]]), [4.5**4 - 4.5])
    close(model.coef_[3], 1)


def test_standardised_polynomials_have_weights_in_own_units(rng):
    from sklearn.preprocessing import PolynomialFeatures

    X, y = problem(rng, 80, 3)
    plain = LinearRegression().fit(PolynomialFeatures(3, include_bias=False).fit_transform(X), y)
    model = LinearRegression(basis="poly:3", standardize=True).fit(X, y)
    for name in ("coef_", "intercept_", "coef_std_", "intercept_std_", "sigma_"):
        close(getattr(model, name), getattr(plain, name), 1e-9)


@pytest.mark.parametrize("rows", [12, 9000])
def test_standard_errors_and_intervals(rng, rows):
    X, y = problem(rng, rows, 3)
    A, new = np.column_stack([np.ones(rows), X]), np.array([1, 4, -2, 0.5])
    theta, squares = np.linalg.lstsq(A, y, rcond=None)[:2]
    noise = squares[0] / (rows - 4)
    covariance, reach = noise * np.linalg.inv(A.T @ A), stats.t.ppf(0.95, rows - 4)
    model = LinearRegression().fit(X, y)
    close([model.intercept_std_, *model.coef_std_], np.sqrt(np.diag(covariance)))
    close(model.sigma_, covariance[1:, 1:])
    close(model.coef_interval(0.9)[1], theta[1:] + reach * model.coef_std_)
    close(model.predict_std([new[1:]]), np.sqrt(new @ covariance @ new))
    lower = new @ theta - reach * np.sqrt(new @ covariance @ new + noise)
    close(model.predict_interval([new[1:]], 0.9)[0], lower)
    with pytest.raises(ValueError, match="no degree of freedom"):
        LinearRegression().fit(X[:4], y[:4]).predict_std(X)


@pytest.mark.parametrize("shape", [(40, 15), (20, 30)])
def test_automatic_lambda_minimises_generalised_cross_validation(rng, shape):
    X, y = problem(rng, *shape, targets=2)
    y[:, 1] += 3 * rng.normal(size=len(y))
    centred = X - X.mean(axis=0)
    values, vectors = np.linalg.eigh(centred @ centred.T)

    def loss(alpha, target):
        hat = vectors * (values / (values + alpha)) @ vectors.T + 1 / len(X)
        return np.sum((target - hat @ target) ** 2) / (len(X) - np.trace(hat)) ** 2

    for alpha, target in zip(Ridge("auto").fit(X, y).alpha_, y.T, strict=True):
        best = min(loss(other, target) for other in np.logspace(-3, 5, 200))
        assert loss(max(alpha, 1e-5), target) <= best * (1 + 1e-5)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("alpha", [0, 2])
def test_positive_weights(rng, shape, alpha):
    X, y = problem(rng, *shape)
    model = Ridge(alpha, positive=True).fit(X, y)
    A = np.vstack([X - X.mean(axis=0), np.sqrt(alpha) * np.eye(shape[1])])
    least = optimize.nnls(A, np.r_[y - y.mean(), np.zeros(shape[1])])[1] ** 2
    loss = np.sum((y - model.predict(X)) ** 2) + alpha * np.sum(model.coef_**2)
    assert model.coef_.min() == 0
    assert loss == pytest.approx(least, rel=1e-10, abs=1e-18)


@pytest.mark.parametrize("shape", [(60, 2), (12, 4), (10, 12)])
@pytest.mark.parametrize("alpha", [0, 0.5, [0.1, 3]])
@pytest.mark.parametrize("intercept", [True, False])
def test_features_and_gram_matrix_agree(rng, shape, alpha, intercept):
    X, y = problem(rng, *shape, targets=2)
    kernel, weights = mercer.Kernel("poly(degree=2, gamma=0.2)"), rng.uniform(0.5, 2, len(X))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "K . lambda I is singular")
        model = KernelRidge(alpha, kernel=kernel, fit_intercept=intercept).fit(X, y, weights)
        dual = KernelRidge(alpha, kernel="precomputed", fit_intercept=intercept)
        dual.fit(kernel(X), y, weights)
    close(model.dual_coef_, dual.dual_coef_, 1e-7)
    close(model.predict(X + 1), dual.predict(kernel(X + 1, X)), 1e-7)
    ridge = Ridge(alpha, basis=kernel, fit_intercept=intercept).fit(X, y, weights)
    close(ridge.predict(X + 1), model.predict(X + 1), 1e-7)


def test_linear_kernel_ridge_on_raw_columns(rng):
    X, y = problem(rng, 300, 3)
    X[:, :2] += T
    model = KernelRidge().fit(X, y)
    expected = exact_ridge(X, y, 1, intercept=False)[1:]
    np.testing.assert_allclose(model.weights_, expected, rtol=1e-12)
    close(pickle.loads(pickle.dumps(model)).predict(X), X @ expected, 1e-6)
    with pytest.raises(ValueError, match="too ill-conditioned for derivatives"):
        model.predict_gradient(X)


def test_linear_kernel_ridge_on_many_rows(rng):
    X, y = problem(rng, 500_000, 3)
    close(KernelRidge().fit(X, y).weights_, np.linalg.solve(X.T @ X + np.eye(3), X.T @ y))


@pytest.mark.parametrize(
    "model",
    [
        LinearRegression(basis="poly:2", standardize=True),
        Ridge([1, 2], basis="poly(degree=2)", error_bars=True),
        BayesianLinearRegression(np.array([1.0, 0, 2]), 0.5),
    ],
)
def test_files_are_exact(rng, tmp_path, model):
    X, y = problem(rng, 30, 3, targets=2)
    model.fit(X, y).save(tmp_path / "m")
    loaded = mercer.load(tmp_path / "m")
    assert np.array_equal(loaded.predict(X, return_std=True), model.predict(X, return_std=True))
    close(loaded.fit(X, y).coef_, model.coef_)


@pytest.mark.parametrize("shape", [(30, 2), (3, 9)])
@pytest.mark.parametrize("model", [LinearRegression(), Ridge(positive=True), BayesianRidge()])
@pytest.mark.parametrize(("value", "words"), [(np.nan, "NaN at row 2"), (1e200, "overflow")])
def test_bad_values_are_named(rng, shape, model, value, words):
    X, y = problem(rng, *shape)
    X[2, 1] = value
    with pytest.raises(ValueError, match=words):
        model.fit(X, y)


@pytest.mark.parametrize("shape", [(1, 1), (1, 3), (5, 2), (2, 5)])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("make", [LinearRegression, lambda **k: Ridge("auto", **k), BayesianRidge])
def test_constant_data(shape, intercept, make):
    X = np.full(shape, 0.1 * intercept)
    model = make(fit_intercept=intercept).fit(X, np.full(len(X), 0.7))
    assert np.array_equal(model.predict(X + 1), np.full(len(X), 0.7 * intercept))


@pytest.mark.parametrize("shape", [(30, 3), (6, 12)])
@pytest.mark.parametrize(
    "model", [Ridge(basis="poly:2"), LinearRegression(basis="poly:2"), BayesianRidge()]
)
def test_a_row_without_weight_may_hold_anything(model, shape):
    X, y = problem(np.random.default_rng(0), *shape)
    expected = model.fit(X[1:], y[1:]).predict(X)
    model.fit(np.r_[np.full_like(X[:1], 1e300), X[1:]], y, np.arange(len(y)) > 0)
    close(model.predict(X), expected, 1e-7)
