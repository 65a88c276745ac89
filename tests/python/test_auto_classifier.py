import os

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_svmlight_files
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer
from mercer import AutoKernelClassifier

pytestmark = pytest.mark.filterwarnings("ignore::mercer.MercerWarning")


def rings(rng, rows):
    X = rng.normal(size=(rows, 2))
    return X, np.digitize(np.hypot(*X.T), [0.9, 1.5])


@parametrize_with_checks([AutoKernelClassifier()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_units_and_row_order_change_nothing(rng):
    (X, y), (new, truth) = rings(rng, 300), rings(rng, 500)
    model, order = AutoKernelClassifier().fit(X, y), rng.permutation(len(y))
    other = AutoKernelClassifier().fit(X[order] * [1e-7, 1e5] + [1, -1e9], y[order])
    assert model.score(new, truth) > 0.95
    assert_allclose(other.C_, model.C_, rtol=1e-6)
    moved = other.predict_proba(new * [1e-7, 1e5] + [1, -1e9])
    assert_allclose(moved, model.predict_proba(new), atol=0.03)


def test_fine_detail_is_found_from_a_sample(rng):
    X = rng.uniform(0, 6, (4000, 2))
    y = np.floor(X).sum(axis=1) % 2
    assert AutoKernelClassifier().fit(X[:3200], y[:3200]).score(X[3200:], y[3200:]) > 0.92


def test_probabilities_are_calibrated(rng):
    x = rng.normal(size=(1000, 1))
    chance = 1 / (1 + np.exp(-2 * x[:, 0]))
    model = AutoKernelClassifier().fit(x, rng.random(1000) < chance)
    assert np.abs(model.predict_proba(x)[:, 1] - chance).mean() < 0.07


def test_repeats_and_groups_do_not_give_rows_away(rng):
    X, y = np.repeat(rng.normal(size=(100, 3)), 4, axis=0), np.repeat(rng.integers(2, size=100), 4)
    near = X + rng.normal(size=X.shape) / 1000
    y[::8] ^= 1  # so that the repeats cannot be merged

    def accuracy(X, **more):
        return AutoKernelClassifier().fit(X, y, **more).report_["validation_accuracy"]

    assert accuracy(near) > 0.75
    assert accuracy(X) < 0.68
    assert accuracy(near, groups=np.arange(400) // 4) < 0.68


def test_a_rare_indicator_has_the_length_of_a_common_one(rng):
    X, y = rings(rng, 200)
    X = np.column_stack([X, np.arange(200) < 2, np.arange(200) % 2, np.arange(200) > 4])
    dense = AutoKernelClassifier().fit(X, y)
    lengths = [float(part) for part in dense.report_["kernel"][7:-2].split(",")]
    assert_allclose(lengths[2:], lengths[3])
    thin = AutoKernelClassifier().fit(sparse.csr_array(X), y)
    assert_allclose(thin.predict_proba(X), dense.predict_proba(X), atol=0.03)


def test_wide_sparse_rows_stay_sparse(rng):
    y = np.arange(200) % 2
    columns = np.column_stack([y, rng.integers(2, 300_000, 200)]).ravel()
    X = sparse.csr_array((np.ones(400), columns, np.arange(0, 401, 2)), shape=(200, 300_000))
    model = AutoKernelClassifier().fit(X, y)
    assert model.report_["validation_accuracy"] == 1
    assert len(model.report_["kernel"]) < 40


def test_a_table_with_text_and_gaps_survives_a_file(rng, tmp_path):
    frame = pd.DataFrame({"size": rng.normal(size=150), "colour": ["red", "blue", None] * 50})
    y = np.where((frame["size"] > 0) == (frame["colour"] == "red"), "yes", "no")
    frame.loc[::25, "size"] = np.nan
    model = AutoKernelClassifier().fit(frame, y)
    assert model.score(frame, y) > 0.93
    model.save(tmp_path / "m")
    loaded = mercer.load(tmp_path / "m")
    assert isinstance(loaded, AutoKernelClassifier)
    assert_array_equal(loaded.predict(frame), model.predict(frame))
    assert_array_equal(loaded.predict_proba(frame), model.predict_proba(frame))


def test_too_few_rows_to_search_are_noted():
    with pytest.warns(mercer.MercerWarning, match="not searched"):
        model = AutoKernelClassifier().fit([[0], [1]], ["a", "b"])
    assert model.predict([[0], [1]]).tolist() == ["a", "b"]


@pytest.mark.skipif("MERCER_DATA" not in os.environ, reason="MERCER_DATA is not set")
def test_svmguide1_as_it_stands():
    path = os.path.join(os.environ["MERCER_DATA"], "classification", "svmguide1")
    X, y, new, truth = load_svmlight_files([path, path + ".t"])
    assert AutoKernelClassifier().fit(X, y).score(new, truth) > 0.965
