"""GaussianProcessRegressor, against scikit-learn's."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from sklearn import gaussian_process
from sklearn.gaussian_process.kernels import (
    RBF,
    ConstantKernel,
    DotProduct,
    GenericKernelMixin,
    Kernel,
    Matern,
    RationalQuadratic,
    WhiteKernel,
)
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer
from mercer import GaussianProcessRegressor

Peer = gaussian_process.GaussianProcessRegressor
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

random = np.random.default_rng(0)
X, NEW = random.normal(size=(40, 2)), random.normal(size=(7, 2))
X[5] = X[2]
Y = np.column_stack([np.sin(X @ [1, 2]), 50 + 9 * X[:, 0]]) + random.normal(size=(40, 2)) * [0.1, 1]
ALPHA = random.uniform(0.01, 0.1, 40)

OBJECTS = [
    2 * Matern([1, 2], nu=2.5) + WhiteKernel(0.1),
    RBF() * RationalQuadratic() + ConstantKernel(),
    DotProduct(0.5) ** 2 + WhiteKernel(0.2),
    2 * Matern(nu=1.0) + WhiteKernel(0.1),  # has no expression
]


class CommonLetters(GenericKernelMixin, Kernel):
    def __init__(self):
        pass

    def __call__(self, A, B=None, eval_gradient=False):
        return np.array([[len(set(a) & set(b)) for b in (A if B is None else B)] for a in A], float)

    def diag(self, A):
        return np.diag(self(A)).copy()

    def is_stationary(self):
        return False


def assert_same_predictions(a, b, x=NEW, tolerance=1e-9):
    for options in ({"return_std": True}, {"return_cov": True}):
        for ours, theirs in zip(a.predict(x, **options), b.predict(x, **options), strict=True):
            assert ours.shape == theirs.shape
            assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)


@pytest.mark.filterwarnings("ignore::mercer.MercerWarning")
@parametrize_with_checks(
    [GaussianProcessRegressor(), GaussianProcessRegressor("matern52", mean="constant")]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", OBJECTS)
@pytest.mark.parametrize(("y", "normalize"), [(Y[:, 0], False), (Y, True), (Y[:, :1], True)])
def test_a_fixed_kernel_object_gives_all_of_the_peers_numbers(kernel, y, normalize):
    options = {"alpha": ALPHA, "optimizer": None, "normalize_y": normalize}
    ours, peer = (kind(kernel, **options).fit(X, y) for kind in (GaussianProcessRegressor, Peer))
    assert_same_predictions(ours, peer)
    assert_allclose(ours.kernel_.theta, peer.kernel_.theta)
    for name in ("L_", "alpha_", "X_train_", "y_train_", "log_marginal_likelihood_value_"):
        assert np.shape(getattr(ours, name)) == np.shape(getattr(peer, name))
        assert_allclose(getattr(ours, name), getattr(peer, name), rtol=1e-9, atol=1e-9)
    theta = kernel.theta + 0.3
    found, right = (model.log_marginal_likelihood(theta, True) for model in (ours, peer))
    assert found[0] == pytest.approx(right[0], rel=1e-10)
    assert_allclose(found[1], right[1], rtol=1e-5, atol=1e-7)
    assert_same_predictions(pickle.loads(pickle.dumps(ours)), ours, tolerance=0)


@pytest.mark.parametrize("kernel", OBJECTS)
def test_tuning_finds_the_peers_evidence(kernel):
    ours, peer = (k(kernel, alpha=1e-3).fit(X, Y[:, 0]) for k in (GaussianProcessRegressor, Peer))
    assert ours.log_marginal_likelihood_value_ > peer.log_marginal_likelihood_value_ - 1e-3
    assert ours.log_marginal_likelihood_value_ == pytest.approx(
        peer.log_marginal_likelihood(ours.kernel_.theta)
    )


def test_a_users_optimizer_is_run_from_each_start():
    ends = []

    def optimizer(loss, start, bounds):
        ends.append(minimize(loss, start, jac=True, bounds=bounds))
        assert loss(start, eval_gradient=False) == pytest.approx(loss(start)[0])
        return ends[-1].x, ends[-1].fun

    model = GaussianProcessRegressor(OBJECTS[0], optimizer=optimizer, n_restarts_optimizer=2)
    model.set_params(random_state=0).fit(X, Y[:, 0])
    assert len(ends) == 3
    assert model.log_marginal_likelihood_value_ == pytest.approx(-min(end.fun for end in ends))


@pytest.mark.parametrize("targets", [None, 3])
def test_before_a_fit_the_process_is_the_prior(targets):
    ours, peer = (kind(OBJECTS[0], n_targets=targets) for kind in (GaussianProcessRegressor, Peer))
    assert_same_predictions(ours, peer)
    draws = ours.sample_y(NEW, 20000)
    assert draws.shape == peer.sample_y(NEW, 20000).shape
    assert_allclose(np.cov(draws[:, 1] if targets else draws), OBJECTS[0](NEW), atol=0.08)
    expression = GaussianProcessRegressor("2 * matern52(l=[1, 2])", noise=0.1, n_targets=targets)
    assert_same_predictions(expression, peer)


@pytest.mark.parametrize("kernel", [OBJECTS[0], OBJECTS[3]])
@pytest.mark.parametrize("noisy", [True, False])
def test_draws_have_the_predicted_covariance(kernel, noisy):
    model = GaussianProcessRegressor(kernel, optimizer=None, normalize_y=True).fit(X, Y)
    mean, covariance = model.predict(NEW, return_cov=True, include_noise=noisy)
    std = model.predict(NEW, return_std=True, include_noise=noisy)[1]
    assert_allclose(np.diagonal(covariance).T, std**2)
    white = model.predict(NEW, return_std=True)[1] ** 2 - std**2
    assert_allclose(white / Y.var(axis=0), 0 if noisy else 0.1)
    draws = model.sample_y(NEW, 20000, include_noise=noisy)
    for j in range(2):
        size = std[:, j].max()
        assert_allclose(draws[:, j].mean(axis=1), mean[:, j], atol=0.04 * size)
        assert_allclose(np.cov(draws[:, j]), covariance[..., j], atol=0.05 * size**2)
    assert_array_equal(model.sample_y(NEW, random_state=3), model.sample_y(NEW, random_state=3))


def test_a_dot_product_far_from_the_origin_needs_no_more_noise():
    x = 1000 + np.arange(10.0)[:, None]
    model = GaussianProcessRegressor(DotProduct(1, "fixed")).fit(x, 2 * x[:, 0] + 1)
    assert_allclose(model.predict([[1004.5]], return_std=True), [[2010], [1e-11**0.5]], rtol=1e-7)


def test_a_kernel_on_strings():
    words, y, new = ["kernel", "ridge", "mercer", "gauss"], [1, 2, 3, 4], ["green", "sugar"]
    ours, peer = (
        kind(CommonLetters(), alpha=0.1).fit(words, y) for kind in (GaussianProcessRegressor, Peer)
    )
    assert_same_predictions(ours, peer, new)
    assert_same_predictions(
        ours.add_rows(["a longer one"], [5]), peer.fit([*words, "a longer one"], [*y, 5]), new
    )


@pytest.mark.parametrize("kernel", [*OBJECTS, "matern32(l=1)"])
def test_adding_rows_equals_a_refit(kernel):
    def fitted(rows):
        model = GaussianProcessRegressor(kernel, alpha=ALPHA[:rows], optimizer=None)
        return model.fit(X[:rows], Y[:rows])

    model = start = fitted(4)
    assert start.L_.shape == (4, 4)
    for i in range(4, 9):
        model = model.add_rows(X[i : i + 1], Y[i : i + 1], ALPHA[i])
    assert_same_predictions(model, fitted(9))
    assert_allclose(model.L_, fitted(9).L_)
    assert_same_predictions(start, fitted(4), tolerance=0)


def test_an_expression_is_tuned_and_saved(tmp_path):
    frame = pd.DataFrame(X, columns=["a", "b"])
    model = GaussianProcessRegressor("wave: rbf + linear[a]", mean="constant").fit(frame, Y[:, 0])
    assert 0.002 < model.noise_ < 0.05
    parts = model.predict_components(frame, return_std=True)
    assert list(parts) == ["wave", "term_1", "mean"]
    mean, std = model.predict(frame, return_std=True)
    assert_allclose(sum(part[0] for part in parts.values()), mean, atol=1e-10)
    assert_allclose(model.predict_interval(frame, 0.95)[1], mean + 1.959963984540054 * std)
    model.save(tmp_path / "m")
    loaded = mercer.load(tmp_path / "m")
    assert_same_predictions(loaded, model, frame, tolerance=0)
    assert loaded.kernel_ == model.kernel_
    assert_same_predictions(loaded.fit(frame, Y[:, 0]), model, frame)


def test_gradients_match_differences():
    model = GaussianProcessRegressor(OBJECTS[0], optimizer=None, normalize_y=True).fit(X, Y)
    ridge = mercer.KernelRidge(kernel="rbf").fit(X, Y[:, 0])
    step = np.array([0, 1e-6])
    (low, low_std), (high, high_std) = (model.predict(NEW + s, True) for s in (-step, step))
    mean, variance = model.predict_gradient(NEW, return_variance=True)
    assert_allclose(mean[:, 1], (high - low) / 2e-6, atol=1e-6)
    assert_allclose(variance[:, 1], (high_std**2 - low_std**2) / 2e-6, atol=1e-6)
    slope = (ridge.predict(NEW + step) - ridge.predict(NEW - step)) / 2e-6
    assert_allclose(ridge.predict_gradient(NEW)[:, 1], slope, atol=1e-7)


def test_a_callback_is_tuned_beside_other_terms():
    callback = mercer.Kernel(RBF(0.7)) + mercer.Kernel("linear")
    ours, right = (
        GaussianProcessRegressor(k).fit(X, Y[:, 0]) for k in (callback, "rbf(l=0.7) + linear")
    )
    assert_same_predictions(ours, right, tolerance=1e-3)
    assert_allclose(ours.kernel_(NEW), right.kernel_(NEW), atol=1e-2)


def test_threads_share_a_loaded_models_factor():
    model = GaussianProcessRegressor(OBJECTS[0], optimizer=None)
    model.fit(np.random.default_rng(1).normal(size=(700, 2)), np.arange(700.0))
    copy = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(6) as pool:
        for std in pool.map(lambda _: copy.predict(NEW, return_std=True)[1], range(6)):
            assert_allclose(std, model.predict(NEW, return_std=True)[1])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"alpha": -1.0}, "noise of row 0"),
        ({"alpha": [1, 2]}, "one for each of the 40 rows"),
        ({"n_targets": 2}, "n_targets is 2"),
        ({"optimizer": "newton"}, "optimizer is 'newton'"),
        ({"kernel": "rbf", "noise": -1}, "noise is -1"),
        ({"kernel": RBF(), "mean": "linear"}, "go with a kernel expression"),
        ({"kernel": "sigmoid(gamma=1, coef0=-1)", "noise": 100}, "indefinite"),
    ],
)
def test_bad_parameters_are_named(options, words):
    with pytest.raises(ValueError, match=words):
        GaussianProcessRegressor(**options).fit(X, Y[:, 0])


@pytest.mark.parametrize(
    ("kernel", "period", "seed"),
    [("rbf + rbf * periodic", 7, 0), ("rbf + rbf * periodic", 7, 2), ("rbf + periodic", 5, 0)],
)
def test_the_period_found_is_not_a_multiple_of_the_true_one(kernel, period, seed):
    rng = np.random.default_rng(seed)
    days = rng.permutation(200)[:150]
    y = 0.01 * days + np.sin(2 * np.pi * days / period) + 0.1 * rng.normal(size=150)
    model = GaussianProcessRegressor(kernel, mean="constant").fit(days[:, None], y)
    found = model.report_["kernel"].split("period=")[1].split(",")[0]
    assert float(found) == pytest.approx(period, rel=0.01)


@pytest.mark.parametrize("kernel", ["linear", "linear + periodic"])
@pytest.mark.parametrize("unit", [1, 3600])
def test_a_linear_trend_in_unix_seconds(rng, kernel, unit, tmp_path):
    steps = np.arange(100.0)[:, None]
    y = 0.05 * steps[:, 0] + np.sin(steps[:, 0] / 2) + 0.1 * rng.normal(size=100)

    def forecast(times):
        model = GaussianProcessRegressor(kernel, mean="constant").fit(times[:70], y[:70])
        model.add_rows(times[70:80], y[70:80]).save(tmp_path / "model")
        return mercer.load(tmp_path / "model").predict(times[80:], return_std=True)

    assert_allclose(forecast(1.7e9 + unit * steps), forecast(steps - 34.5), atol=2e-3)
