import os
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import svm
from sklearn.datasets import load_svmlight_file, make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer

pytestmark = pytest.mark.filterwarnings("ignore::mercer.MercerWarning")

NAMES = ["SVC", "NuSVC", "SVR", "NuSVR", "OneClassSVM"]


def scores(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def blobs(classes):
    X, y = make_blobs(120, 3, centers=classes, cluster_std=4, random_state=0)
    return X / 5, y


# Weights equal repeats only to the tolerance, and gamma="scale" ignores weights.
@parametrize_with_checks(
    [getattr(mercer, name)(gamma=0.3, tol=1e-11) for name in NAMES if name != "NuSVC"]
    + [mercer.SVC(kernel="linear", tol=1e-11), mercer.NuSVC(nu=0.2, gamma=0.3, tol=1e-11)],
    expected_failed_checks=lambda estimator: (
        {"check_class_weight_classifiers": "no nu is feasible with weights of 1000 and 0.0001"}
        if isinstance(estimator, mercer.NuSVC)
        else {}
    ),
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly"])
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", NAMES)
def test_agrees_with_scikit_learn(name, classes, kernel, rng):
    X, y = blobs(classes)
    X += 3 * (name == "OneClassSVM")
    weights = rng.uniform(0.5, 2, len(y))
    settings = {"kernel": kernel, "coef0": 1, "degree": 2, "tol": 1e-7}
    settings |= {"nu": 0.7} if name == "NuSVC" else {}
    ours, theirs = (getattr(m, name)(**settings).fit(X, y, weights) for m in (mercer, svm))
    size = 1 + abs(theirs.intercept_).max()
    assert_allclose(scores(ours, X), scores(theirs, X), atol=2e-3 * size)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=2e-3 * size)
    assert ours.gap_ <= 1e-7
    if kernel == "linear":
        assert_allclose(ours.coef_, theirs.coef_, atol=2e-3 * size)
    if kernel == "rbf":
        assert_array_equal(ours.support_, theirs.support_)
        assert_array_equal(ours.n_support_, theirs.n_support_)
        assert_array_equal(ours.support_vectors_, theirs.support_vectors_)
        assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=0.02 * size)


@pytest.mark.parametrize(
    "settings",
    [
        {"decision_function_shape": "ovo"},
        {"break_ties": True},
        {"class_weight": "balanced"},
        {"class_weight": {1: 5}},
    ],
)
def test_classifier_options_mean_the_same(settings):
    X, y = blobs(4)
    y[:30] = 0
    ours, theirs = (m.SVC(tol=1e-7, **settings).fit(X, y) for m in (mercer, svm))
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-4)
    assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.parametrize("name", NAMES)
def test_every_form_of_input_agrees(name):
    X, y = blobs(3)
    X[X < 0] = 0
    X += np.eye(120, 3, dtype=float) + np.linspace(0, 1, 120)[:, None] * [0, 0, 1]
    machine, K = getattr(mercer, name), rbf_kernel(X, gamma=0.5)
    expected = scores(machine(gamma=0.5, tol=1e-9).fit(X, y), X)
    for kernel, rows in [
        ("rbf(l=1)", sparse.csr_array(X)),
        ("precomputed", K),
        (lambda A, B: rbf_kernel(A, B, gamma=0.5), X),
        (mercer.Kernel(lambda A, B: rbf_kernel(A, B, gamma=0.5)), X),
    ]:
        assert_allclose(
            scores(machine(kernel=kernel, tol=1e-9).fit(rows, y), rows), expected, atol=1e-6
        )


@pytest.mark.parametrize("labels", [["b", "a", "c"], [7, -1, 3]])
def test_labels_and_probabilities_survive_saving(labels, tmp_path):
    X, y = blobs(3)
    model = mercer.SVC(probability=True, random_state=0).fit(X, np.array(labels)[y])
    assert_array_equal(model.predict(X), model.classes_[model.predict_proba(X).argmax(axis=1)])
    model.save(tmp_path / "model")
    for copy in mercer.load(tmp_path / "model"), pickle.loads(pickle.dumps(model)):
        assert_array_equal(copy.predict(X), model.predict(X))
        assert_array_equal(copy.predict_proba(X), model.predict_proba(X))


def test_a_limit_on_steps_warns():
    with pytest.warns(ConvergenceWarning):
        assert mercer.SVC(max_iter=3).fit(*blobs(2)).fit_status_ == 1


@pytest.mark.skipif("MERCER_DATA" not in os.environ, reason="MERCER_DATA is not set")
@pytest.mark.parametrize("name", ["heart_scale", "svmguide1"])
def test_the_dual_objective_is_no_worse_than_libsvms(name):
    X, y = load_svmlight_file(f"{os.environ['MERCER_DATA']}/classification/{name}")
    theirs = svm.SVC(gamma="auto").fit(X.toarray(), y)
    alpha = theirs.dual_coef_[0]
    K = rbf_kernel(theirs.support_vectors_, gamma=1 / X.shape[1])
    objective = alpha @ K @ alpha / 2 - abs(alpha).sum()
    assert mercer.SVC(gamma="auto").fit(X, y).report_["objective"] == pytest.approx(objective, 1e-5)


def test_a_callable_kernel_may_compare_anything():
    def shared_letters(words, others):
        return [[len(set(a) & set(b)) for b in others] for a in words]

    model = mercer.SVC(kernel=shared_letters).fit(["abc", "abd", "xyz", "wxy"], [0, 0, 1, 1])
    assert_array_equal(model.predict(["cab", "zyx"]), [0, 1])


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", NAMES[:4])
def test_a_linear_kernel_does_not_depend_on_the_origin(name, classes):
    X, y = blobs(classes)
    far = np.column_stack([X, np.zeros(len(X))]) + 1.7e9
    near = far - 1.7e9
    settings = {"kernel": "linear", "tol": 1e-8} | ({"nu": 0.9} if name == "NuSVC" else {})
    expected, model = (getattr(mercer, name)(**settings) for _ in range(2))
    model = pickle.loads(pickle.dumps(model.fit(far, y)))
    assert_allclose(scores(model, far), scores(expected.fit(near, y), near), atol=1e-5)
    assert_allclose(model.coef_, expected.coef_, atol=1e-5)
    assert_allclose(model.intercept_ + 1.7e9 * model.coef_.sum(1), expected.intercept_, atol=1e-4)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("unit", [1e-9, 1e13])
@pytest.mark.parametrize("name", ["SVR", "NuSVR"])
def test_regression_in_extreme_units(name, unit, rng):
    X = rng.normal(size=(200, 3))
    y = X[:, 0] + np.sin(X[:, 1])
    expected = getattr(mercer, name)().fit(X, y)
    model = getattr(mercer, name)(C=unit, **({"epsilon": unit / 10} if name == "SVR" else {}))
    assert_allclose(model.fit(X, y * unit).predict(X) / unit, expected.predict(X), atol=0.05)
    assert model.n_iter_ < 1e6


def test_the_search_for_a_margin_gives_up_where_there_is_none(rng):
    X = np.tile(rng.normal(size=(200, 3)), (2, 1))
    y = X[:, 0] > 0
    y[200:] ^= True
    with pytest.warns(mercer.MercerWarning, match="overlap too much"):
        assert mercer.NuSVC().fit(X, y).n_iter_[0] < 1e7


def test_targets_far_from_zero(rng):
    X = rng.normal(size=(100, 2))
    y = np.round(np.sin(X[:, 0]) * 64) / 64
    near, far = mercer.SVR(C=10).fit(X, y), mercer.SVR(C=10).fit(X, y + 1.7e12)
    assert far.fit_status_ == 0
    assert_allclose(far.predict(X) - 1.7e12, near.predict(X), atol=1e-3)


def test_sparse_rows_far_from_the_origin():
    X = sparse.csr_matrix(1.7e9 + np.arange(4)[:, None])
    model = mercer.SVC(kernel="linear", C=10).fit(X, [0, 0, 1, 1])
    assert_allclose(model.decision_function(X), [-3, -1, 1, 3], atol=1e-3)


def test_a_kernel_lost_in_rounding_is_not_called_converged():
    X, y = blobs(2)
    with pytest.warns(ConvergenceWarning, match="Centre"):
        mercer.SVC(kernel="poly").fit(X + 1.7e9, y)


def test_one_class_finds_the_same_outliers_in_tiny_units(rng):
    X = rng.normal(size=(200, 3)) + 3
    model = mercer.OneClassSVM(kernel="linear", nu=0.3)
    expected, tiny = model.fit_predict(X), model.fit_predict(1e-6 * X)
    assert 55 <= (tiny == -1).sum() <= 60
    assert (tiny != expected).sum() <= 2
