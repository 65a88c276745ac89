import copy
import gc
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import kernel_ridge
from sklearn.exceptions import NotFittedError
from sklearn.gaussian_process.kernels import RBF, DotProduct
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import PAIRWISE_KERNEL_FUNCTIONS, rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

from mercer import Kernel, KernelRidge, MercerWarning

pytestmark = pytest.mark.filterwarnings("ignore::mercer.MercerWarning")


def on_rows(x, y, width=1.0):
    return np.exp(-np.sum((x - y) ** 2) / width)


def on_blocks(X, Y):
    return rbf_kernel(X, Y, gamma=0.5)


def assert_agrees(parameters, X, y, X_new, **fit_arguments):
    ours = KernelRidge(**parameters).fit(X, y, **fit_arguments)
    theirs = kernel_ridge.KernelRidge(**parameters).fit(X, y, **fit_arguments)
    assert_allclose(ours.predict(X_new), theirs.predict(X_new), rtol=1e-8, atol=1e-8, strict=True)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, rtol=1e-7, atol=1e-8, strict=True)
    return ours


@parametrize_with_checks(
    [
        KernelRidge(),
        KernelRidge(kernel="rbf"),
        KernelRidge(kernel="precomputed"),
        KernelRidge(fit_intercept=True),
        KernelRidge(kernel=Kernel("matern52(l=3) + linear"), fit_intercept=True),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_defaults_are_scikit_learns():
    assert KernelRidge().get_params().items() >= kernel_ridge.KernelRidge().get_params().items()


@pytest.mark.filterwarnings("ignore:Singular matrix")
@pytest.mark.parametrize("name", PAIRWISE_KERNEL_FUNCTIONS)
@pytest.mark.parametrize("gamma", [None, 0.3, 0])
def test_named_kernels(name, gamma, data):
    if name == "chi2" and not gamma:  # which scikit-learn's own estimator refuses
        gamma = 1
    assert_agrees({"kernel": name, "gamma": gamma}, *data)


@pytest.mark.filterwarnings("ignore:Singular matrix")
@pytest.mark.parametrize(
    "parameters",
    [
        {"kernel": "poly", "degree": 2.5},
        {"kernel": "poly", "degree": 2, "coef0": -1},
        {"kernel": "poly", "degree": 0},
        {"kernel": "sigmoid", "gamma": 0.1, "coef0": -1},
        {"kernel": on_rows, "kernel_params": {"width": 3}},
        {"kernel": RBF(2) + DotProduct()},
    ],
)
def test_other_kernels(parameters, data):
    assert_agrees(parameters, *data)


@pytest.mark.parametrize("kernel", ["rbf(gamma=0.5)", Kernel("rbf(l=1)"), Kernel(on_blocks)])
def test_mercer_kernels(kernel, data):
    X, y, X_new = data
    model = KernelRidge(kernel=kernel).fit(X, y)
    expected = kernel_ridge.KernelRidge(kernel="rbf", gamma=0.5).fit(X, y).predict(X_new)
    assert_allclose(model.predict(X_new), expected, atol=1e-9)
    assert_allclose(model.kernel_(X_new, model.X_fit_) @ model.dual_coef_, expected, atol=1e-9)
    assert 0 <= model.residual_ < 1e-9


@pytest.mark.parametrize("alpha", [0.1, [0.1], [0.1, 3, 0.1]])
@pytest.mark.parametrize("weights", [None, 2.5, np.arange(70) % 4])
def test_targets_penalties_and_weights(alpha, weights, data):
    X, y, X_new = data
    Y = np.column_stack([y, y**2, X[:, 0]])
    assert_agrees({"kernel": "rbf", "alpha": alpha}, X, Y, X_new, sample_weight=weights)


def test_a_column_of_targets_stays_a_column(data):
    X, y, X_new = data
    assert_agrees({}, X, y[:, None], X_new)


def test_linear_kernel_with_an_intercept_is_ridge(data):
    X, y, X_new = data
    ours, theirs = KernelRidge(fit_intercept=True).fit(X, y), Ridge().fit(X, y)
    assert_allclose(ours.predict(X_new), theirs.predict(X_new), atol=1e-9)
    assert ours.intercept_ == pytest.approx(theirs.intercept_)


@pytest.mark.parametrize("name", ["linear", "rbf", "cosine", "laplacian"])
@pytest.mark.parametrize("columns", [40, 400_000])
def test_sparse(name, columns, rng):
    X, X_new = (sparse.random(n, columns, 8 / columns, "csr", rng=rng) for n in (50, 9))
    parameters = {"kernel": name, "gamma": 0.2}
    model = assert_agrees(parameters, X, rng.normal(size=50), X_new)
    assert_allclose(model.predict(X_new[:2].toarray()), model.predict(X_new)[:2], atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
@pytest.mark.parametrize("kernel", ["poly", Kernel("rbf(l=50)") + Kernel(on_blocks), RBF(50)])
def test_narrow_types_give_the_float64_answer(kernel, dtype, data):
    X, y, X_new = ((40 * values).astype(dtype) for values in data)
    model = KernelRidge(kernel=kernel, gamma=1e-3)
    expected = model.fit(X.astype(float), y.astype(float)).predict(X_new.astype(float))
    assert_allclose(model.fit(X, y).predict(X_new), expected, rtol=1e-10, strict=True)


def test_worked_representer_theorem():
    model = KernelRidge(kernel="linear + poly(degree=2, gamma=1, coef0=0)")
    model.fit([[1], [2], [3]], [1, 2, 2])
    assert_allclose(model.dual_coef_, [1 / 3, 4 / 7, -2 / 7], rtol=1e-10)
    assert_allclose(model.predict([[4]]), [68 / 21], rtol=1e-10)


def test_worked_precomputed():
    model = KernelRidge(kernel="precomputed").fit([[2, 1], [1, 2]], [1, 0])
    assert_allclose(model.dual_coef_, [3 / 8, -1 / 8], rtol=1e-10)


def test_precomputed_inside_an_expression():
    K = np.array([[2.0, 1], [1, 2]])
    model = KernelRidge(kernel="2 * precomputed").fit(K / 2, [1, 0])
    assert_allclose(model.dual_coef_, [3 / 8, -1 / 8], rtol=1e-10)
    assert_array_equal(model.X_fit_, K / 2)
    assert get_tags(model).input_tags.pairwise
    assert not get_tags(KernelRidge(kernel="rbf[precomputed]")).input_tags.pairwise


def test_worked_least_squares_is_alpha_zero():
    with pytest.warns(MercerWarning, match="singular"):
        model = KernelRidge(alpha=0).fit([[1], [2], [3]], [1, 2, 2])
    assert_allclose(model.predict([[1]]), [11 / 14], rtol=1e-10)


def test_far_from_the_origin():
    i = np.arange(20.0)
    model = KernelRidge(1e-3, kernel="rbf", gamma=0.1).fit(1.7e9 + i[:, None], np.sin(i / 3))
    predictions = model.predict(1.7e9 + np.array([[2.5], [10.5]]))
    assert_allclose(predictions, [0.7416427181477, -0.3510006352809], atol=1e-10)


def test_intercept_far_from_zero():
    x = np.arange(10.0)
    model = KernelRidge(kernel="rbf", gamma=0.5, fit_intercept=True)
    predictions = model.fit(x[:, None], 1000 + np.sin(x)).predict([[4.5], [30]])
    assert_allclose(predictions, [999.4641087308, 1000.189488325], atol=1e-8, rtol=0)


def test_an_indefinite_kernel_is_solved_with_a_warning():
    X, y = np.array([[1.0], [2.0]]), np.array([1.0, -1.0])
    with pytest.warns(MercerWarning, match="indefinite"):
        model = KernelRidge(0.1, kernel="sigmoid", gamma=1, coef0=-1).fit(X, y)
    assert_allclose((np.tanh(X @ X.T - 1) + 0.1 * np.eye(2)) @ model.dual_coef_, y)


def test_an_asymmetric_matrix_is_refused():
    with pytest.raises(ValueError, match="symmetric"):
        KernelRidge(kernel="precomputed").fit([[2, 1], [0, 2]], [1, 0])


@pytest.mark.parametrize(
    "parameters",
    [
        {"alpha": -1},
        {"alpha": np.nan},
        {"alpha": [1, 2]},
        {"alpha": None},
        {"gamma": -1},
        {"degree": "2"},
        {"kernel": 3},
        {"kernel": "no_such_kernel"},
        {"fit_intercept": "no"},
        {"n_jobs": 0},
        {"device": "abacus"},
    ],
)
def test_bad_parameters_are_named(parameters, data):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        KernelRidge(**parameters).fit(*data[:2])


def test_an_unused_gamma_is_pointed_out(data):
    with pytest.warns(MercerWarning, match="gamma is ignored"):
        KernelRidge(kernel="matern52", gamma=2).fit(*data[:2])


def test_a_failed_fit_leaves_no_stale_model(data):
    X, y, X_new = data
    model = KernelRidge().fit(X, y)
    with pytest.raises(ValueError, match="weight"):
        model.fit(X[:, :2], y, sample_weight=-1)
    with pytest.raises(NotFittedError):
        model.predict(X_new)


@pytest.mark.parametrize("kernel", ["rbf", RBF()])
def test_the_model_does_not_depend_on_its_inputs_or_its_owner(kernel, data):
    X, y, X_new = data
    model, original = KernelRidge(kernel=kernel).fit(X, y), X.copy()
    before = model.predict(X_new)
    X[:] = 0
    assert_array_equal(model.predict(X_new), before)
    points = model.X_fit_
    del model
    gc.collect()
    assert_array_equal(points, original)


@pytest.mark.parametrize("kernel", ["rbf", on_rows, RBF(), Kernel(on_blocks) * Kernel("rbf")])
def test_pickles_and_copies_are_exact(kernel, data):
    X, y, X_new = data
    model = KernelRidge(kernel=kernel).fit(X, y)
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert_array_equal(twin.predict(X_new), model.predict(X_new))
        assert twin.kernel_(X).tolist() == model.kernel_(X).tolist()


def test_dataframe_names_reach_the_kernel(data):
    X, y, X_new = data
    frame, new = (pd.DataFrame(A, columns=list("abc")) for A in (X, X_new))
    model = KernelRidge(kernel="rbf[c](l=1)").fit(frame, y)
    expected = KernelRidge(kernel="rbf(l=1)").fit(X[:, 2:], y).predict(X_new[:, 2:])
    assert_allclose(model.predict(new), expected, atol=1e-10)
    with pytest.raises(ValueError, match="same order"):
        model.predict(new[list("cba")])


def test_grid_search_in_worker_processes(data):
    grid = {"kernelridge__alpha": [0.01, 1], "kernelridge__gamma": [0.1, 1]}
    ours, theirs = (
        GridSearchCV(make_pipeline(StandardScaler(), estimator(kernel="rbf")), grid, n_jobs=2)
        .fit(*data[:2])
        .cv_results_["mean_test_score"]
        for estimator in (KernelRidge, kernel_ridge.KernelRidge)
    )
    assert_allclose(ours, theirs, atol=1e-8)


@pytest.mark.parametrize("heavy", [1e12, 1e30])
@pytest.mark.parametrize("count", [1, 30])
@pytest.mark.parametrize("intercept", [0, 1])
def test_uneven_weights_cost_an_indefinite_kernel_no_digits(heavy, count, intercept):
    X = np.random.default_rng(0).normal(size=(60, 5))
    y, weights = np.sin(X[:, 0]), np.where(np.arange(60) < count, heavy, 1)
    model = KernelRidge(0.1, kernel="sigmoid", gamma=1, coef0=-1, fit_intercept=bool(intercept))
    with pytest.warns(MercerWarning) as notes:
        model.fit(X, y, weights)
    assert ["indefinite" in str(note.message) for note in notes] == [True]
    system = np.pad(
        np.tanh(X @ X.T - 1) + np.diag(0.1 / weights), (0, intercept), constant_values=1
    )
    system[60:, 60:] = 0
    expected = np.linalg.solve(system, np.pad(y, (0, intercept)))[:60]
    assert_allclose(model.dual_coef_, expected, atol=1e-10 * abs(expected).max())


@pytest.mark.parametrize(
    "kernel", ["poly(degree=2)", "poly(degree=9)", "poly(degree=3) + rbf(l=1)"]
)
def test_a_row_without_weight_may_hold_anything(kernel):
    X = np.random.default_rng(0).uniform(size=(20, 4))
    y, model = X[:, 0], KernelRidge(kernel=kernel)
    expected = model.fit(X[1:], y[1:]).predict(X)
    model.fit(np.r_[np.full((1, 4), 1e300), X[1:]], y, np.arange(20) > 0)
    assert_allclose(model.predict(X), expected, rtol=1e-9)


def test_one_large_entry_hides_no_asymmetry():
    K = np.diag([1e8, 1, 1])
    K[0, 1], K[1, 0] = 5000, 5000.001
    model = KernelRidge(kernel="precomputed").fit(K, [1, 2, 3])
    K[1, 2] = 0.9
    with pytest.raises(ValueError, match=r"not symmetric: entry \(1, 2\)"):
        model.fit(K, [1, 2, 3])
