"""LIBSVM's models, to and from the estimators."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file, make_blobs

from mercer import SVC, Kernel, NuSVR, OneClassSVM, load

X, CLASS = make_blobs(60, 3, cluster_std=4, center_box=(-4, 4), random_state=0)
Y = np.array([9, -1, 4])[CLASS]


@pytest.fixture(autouse=True)
def data(mercer):
    dump_svmlight_file(X, Y, str(mercer.folder / "data"), zero_based=False)


def test_a_loaded_model_keeps_its_order_of_classes(mercer):
    mercer.run("svm-train", "-b", 1, "-g", 0.05, "data")
    mercer.run("svm-predict", "-b", 1, "data", "data.model", "out")
    expected = np.loadtxt(mercer.folder / "out", skiprows=1)
    model = load(mercer.folder / "data.model")
    assert list(model.classes_) == list(dict.fromkeys(Y)) != sorted(set(Y))
    assert_array_equal(model.predict(X), expected[:, 0])
    assert_allclose(model.predict_proba(X), expected[:, 1:], atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        SVC(probability=True),
        SVC(kernel=Kernel("rbf(l=3)")),
        NuSVR(kernel="poly", coef0=1),
        OneClassSVM(kernel="sigmoid", gamma=0.01),
    ],
)
def test_an_exported_model_predicts_the_same(mercer, model):
    model.fit(X, Y).save(mercer.folder / "m")
    flag = int(getattr(model, "probability", False) is True)
    mercer.run("export", "m", "--libsvm", "exported")
    mercer.run("svm-predict", "-b", flag, "data", "exported", "out")
    predictions = np.loadtxt(mercer.folder / "out", skiprows=flag, ndmin=2)[:, 0]
    assert_allclose(predictions, model.predict(X), atol=1e-9)


@pytest.mark.parametrize(
    ("kernel", "y", "cause"),
    [
        ("matern52(l=1)", Y, "kernel is matern52"),
        ("rbf(l=[1, 2, 3])", Y, "one length"),
        ("2 * linear", Y, "LIBSVM has only"),
        ("linear[0]", Y, "on all columns"),
        ("linear", np.array(["a", "b", "c"])[CLASS], "one here is 'a'"),
    ],
)
def test_what_libsvm_cannot_hold_is_refused(mercer, kernel, y, cause):
    SVC(kernel=Kernel(kernel)).fit(X, y).save(mercer.folder / "m")
    assert cause in mercer.error("export", "m", "--libsvm", "exported")
