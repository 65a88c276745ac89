import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge as TheirKernelRidge
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer
from mercer import Kernel, KernelRidge, KernelRidgeCV, MercerWarning

pytestmark = pytest.mark.filterwarnings("ignore::mercer.MercerWarning")
GROUPS = np.array([f"site {i % 9}" for i in range(70)])


@parametrize_with_checks([KernelRidgeCV(), KernelRidgeCV([0.1, 1], gammas=[0.1, 1], cv=3)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("cv", "splitter", "groups"),
    [
        (None, LeaveOneOut(), None),
        (None, LeaveOneGroupOut(), GROUPS),
        (4, KFold(4), None),
        (4, GroupKFold(4), GROUPS),
        (KFold(3, shuffle=True, random_state=0),) * 2 + (None,),
    ],
)
def test_scores_are_those_of_refits_by_scikit_learn(data, rng, cv, splitter, groups):
    X, y, X_new = data
    weights = rng.uniform(0.5, 2, len(y))
    model = KernelRidgeCV([1e-3, 0.1], gammas=[1, 0.1], cv=cv).fit(X, y, weights, groups)
    results = model.cv_results_
    assert len(results["params"]) == 4
    for parameters, score in zip(results["params"], results["mean_test_score"], strict=True):
        theirs, held_out = TheirKernelRidge(kernel="rbf", **parameters), np.empty_like(y)
        for train, test in splitter.split(X, y, groups):
            held_out[test] = theirs.fit(X[train], y[train], weights[train]).predict(X[test])
        assert_allclose(score, r2_score(y, held_out, sample_weight=weights), atol=1e-9)
    best = results["params"][np.argmax(results["mean_test_score"])]
    assert best == {"alpha": model.alpha_, "gamma": model.gamma_}
    assert model.best_score_ == results["mean_test_score"].max()
    theirs = TheirKernelRidge(kernel="rbf", **best).fit(X, y, weights)
    assert_allclose(model.predict(X_new), theirs.predict(X_new), atol=1e-9)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "chi2", "poly", "sigmoid"])
def test_the_search_reports_what_it_fitted(data, kernel):
    X, y, X_new = data
    model = KernelRidgeCV(kernel=kernel, fit_intercept=True).fit(X, y)
    same = KernelRidge(model.alpha_, kernel=kernel, gamma=model.gamma_, fit_intercept=True)
    assert_allclose(model.predict(X_new), same.fit(X, y).predict(X_new), atol=1e-6)
    assert model.best_score_ > 0.8


@pytest.mark.parametrize("cv", [None, 5])
def test_repeated_rows_are_held_out_together(rng, cv):
    X, y = np.tile(rng.normal(size=(60, 2)), (2, 1)), np.tile(rng.normal(size=60), 2)
    model = KernelRidgeCV([1e-6], gammas=[1000], cv=cv).fit(X, y)
    assert model.best_score_ < 0.1
    assert model.report_["repeated_rows"] == 60


def test_an_alpha_for_each_target(data, rng):
    X, y, _ = data
    Y = np.column_stack([y, rng.normal(size=len(y))])
    model = KernelRidgeCV(gammas=[0.3], alpha_per_target=True).fit(X, Y)
    assert model.alpha_.shape == (2,)
    assert model.alpha_[1] > 100 * model.alpha_[0]
    assert isinstance(model.fit(X, y).alpha_, float)


def test_other_forms_of_kernel_agree(data):
    X, y, _ = data
    expected = KernelRidgeCV(gammas=[0.5]).fit(X, y)
    forms = [("precomputed", rbf_kernel(X, gamma=0.5)), ("rbf(l=1)", X)]
    for kernel, rows in [*forms, (Kernel(lambda A, B: rbf_kernel(A, B, gamma=0.5)), X)]:
        model = KernelRidgeCV(kernel=kernel).fit(rows, y)
        assert model.gamma_ is None
        assert_allclose(model.predict(rows), expected.predict(X), atol=1e-8)


def test_kernel_ridge_tunes_an_open_length_and_keeps_alpha(data):
    X, y, _ = data
    model = KernelRidge(0.01, kernel=Kernel("rbf(l=~0.01)")).fit(X, y)
    assert model.report_["lambda"] == 0.01
    assert model.report_["validation_r2"] > 0.8


def test_an_end_of_the_grid_warns(data):
    X, y, _ = data
    with pytest.warns(MercerWarning) as caught:
        KernelRidgeCV([100, 10], gammas=[50, 20]).fit(X, y)
    assert ["smallest" in str(caught[0].message), "first" in str(caught[1].message)] == [True] * 2


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"cv": ShuffleSplit(random_state=0)}, "two test sets"),
        ({"cv": ShuffleSplit(1, random_state=0)}, "out of every test set"),
        ({"cv": TimeSeriesSplit()}, "not the rest"),
        ({"alphas": []}, "alphas is"),
        ({"gammas": [1, -1]}, "gammas is"),
        ({"alpha_per_target": "yes"}, "True or False"),
    ],
)
def test_bad_parameters(data, parameters, words):
    with pytest.raises(ValueError, match=words):
        KernelRidgeCV(**parameters).fit(*data[:2])


def test_saving_and_pickling_keep_a_singular_candidate(data, tmp_path):
    X, y, X_new = data
    model = KernelRidgeCV([0, 1], kernel="linear").fit(X, y)
    assert_array_equal(np.isnan(model.cv_results_["mean_test_score"]), [True, False])
    copy = pickle.loads(pickle.dumps(model))
    assert_array_equal(copy.cv_results_["test_rmse"], model.cv_results_["test_rmse"])
    model.save(tmp_path / "m")
    assert_array_equal(mercer.load(tmp_path / "m").predict(X_new), model.predict(X_new))
