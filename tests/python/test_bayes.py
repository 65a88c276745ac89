import numpy as np
import pytest
from scipy import stats
from sklearn import linear_model

from mercer import BayesianLinearRegression, BayesianRidge


def test_worked_value():
    model = BayesianLinearRegression([[2, 1], [1, 2]], 1, basis="poly:2")
    model.fit([[1], [2], [3]], [1, 2, 2])
    assert model.predict([[4]])[0] == pytest.approx(3.131428571, abs=1e-9)
    assert model.predict_std([[4]])[0] ** 2 == pytest.approx(4.388571429, abs=1e-9)


@pytest.mark.parametrize(("rows", "columns"), [(30, 4), (6, 15)])
@pytest.mark.parametrize("rank", [None, 2, 20])
@pytest.mark.parametrize("intercept", [False, True])
def test_weight_space_is_function_space(rng, rows, columns, rank, intercept):
    X, new = rng.normal(size=(rows, columns)) + 1, rng.normal(size=(5, columns))
    y, root = rng.normal(size=rows), rng.normal(size=(columns, rank or 1))
    prior = root @ root.T if rank else 3 * np.eye(columns)
    model = BayesianLinearRegression(prior if rank else 3, 0.4, fit_intercept=intercept).fit(X, y)

    wide = 1e7 * intercept  # the variance of a constant that stands in for a flat prior
    K, cross = X @ prior @ X.T + wide + 0.4 * np.eye(rows), new @ prior @ X.T + wide
    covariance = new @ prior @ new.T + wide - cross @ np.linalg.solve(K, cross.T)
    mean, std = model.predict(new, return_std=True)
    np.testing.assert_allclose(mean, cross @ np.linalg.solve(K, y), atol=1e-4)
    np.testing.assert_allclose(std**2, np.diag(covariance) + 0.4, rtol=1e-4)
    posterior = prior - prior @ X.T @ np.linalg.solve(K, X @ prior)
    np.testing.assert_allclose(model.sigma_, posterior, atol=1e-4)
    evidence = stats.multivariate_normal(cov=stats.Covariance.from_cholesky(np.linalg.cholesky(K)))
    flat = np.log(2 * np.pi * wide) / 2 if intercept else 0
    assert model.log_evidence_ == pytest.approx(evidence.logpdf(y) + flat, abs=1e-4)


@pytest.mark.parametrize("given", [{}, {"noise": 0.7}, {"prior_cov": 0.2}])
def test_open_variances_have_the_greatest_evidence(rng, given):
    X = rng.normal(size=(40, 6))
    y = X.sum(axis=1) + rng.normal(size=40)
    model = BayesianLinearRegression(**given, fit_intercept=True).fit(X, y)
    best = {"noise": model.noise_, "prior_cov": model.report_["prior"]}
    assert best.items() >= given.items()
    for name in best.keys() - given.keys():
        for factor in (0.99, 1.01):
            other = BayesianLinearRegression(**{**best, name: factor * best[name]})
            assert (
                other.set_params(fit_intercept=True).fit(X, y).log_evidence_ < model.log_evidence_
            )


def test_each_target_has_its_own_variances(rng):
    X = rng.normal(size=(40, 6))
    Y = X @ rng.normal(size=(6, 2)) + rng.normal(size=(40, 2)) * [0.01, 3]
    both = BayesianLinearRegression().fit(X, Y)
    for j in range(2):
        alone = BayesianLinearRegression().fit(X, Y[:, j])
        np.testing.assert_allclose(both.predict_std(X)[:, j], alone.predict_std(X), rtol=1e-7)


@pytest.mark.parametrize(
    "settings", [{}, {"fit_intercept": False}, {"alpha_1": 2, "alpha_2": 3, "lambda_2": 0.5}]
)
def test_matches_scikit_learn(rng, settings):
    X, weights = rng.normal(size=(60, 8)) * rng.uniform(0.3, 3, 8), rng.uniform(0.1, 1, 60)
    y = X @ rng.normal(size=8) + rng.normal(size=60)
    ours, theirs = (
        make(tol=1e-10, compute_score=True, **settings).fit(X, y, weights)
        for make in (BayesianRidge, linear_model.BayesianRidge)
    )
    for name in ("coef_", "intercept_", "alpha_", "lambda_", "sigma_", "X_offset_", "X_scale_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), 1e-4, 1e-6)
    assert ours.scores_.shape == (ours.n_iter_ + 1,)
    assert ours.scores_[-1] == pytest.approx(theirs.scores_[-1], abs=1e-3)
    of_intercept = ours.fit_intercept / (theirs.alpha_ * weights.sum())
    expected = theirs.predict(X, return_std=True)[1] ** 2 + of_intercept
    np.testing.assert_allclose(ours.predict(X, return_std=True)[1] ** 2, expected, rtol=1e-4)


@pytest.mark.parametrize("y_unit", [1e-12, 1, 1e6, 1e30])
@pytest.mark.parametrize("x_unit", [1e-9, 1, 1e9])
def test_units_do_not_matter(x_unit, y_unit):
    x = np.arange(10.0)
    model = BayesianRidge().fit(x_unit * x[:, None], y_unit * (3 * x + 0.5 * (-1) ** x))
    assert model.coef_[0] * x_unit / y_unit == pytest.approx(2.969, abs=1e-3)


def test_one_row_tells_nothing_of_the_noise():
    model = BayesianLinearRegression(fit_intercept=True).fit([[1]], [3.5])
    assert model.predict([[2]]) == pytest.approx(3.5)
    with pytest.raises(ValueError, match="no degree of freedom"):
        model.predict_std([[2]])
    assert model.set_params(noise=4).fit([[1]], [3.5]).predict_std([[1]]) == pytest.approx(2)
