import math
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import kernel_approximation as theirs
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils import estimator_checks

import mercer

TRANSFORMERS = [
    mercer.KernelFeatures(),
    mercer.KernelFeatures("matern52", method="fourier", dim=20),
    mercer.PolynomialKernelFeatures(),
    mercer.GaussianTaylorFeatures(order=2),
    mercer.GaussianGridFeatures(dim=64),
    mercer.RBFSampler(),
    mercer.Nystroem(),
]


@pytest.mark.filterwarnings("ignore::mercer.MercerWarning")
@estimator_checks.parametrize_with_checks(TRANSFORMERS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
def test_scikit_learns_checks_of_names(transformer):
    estimator_checks.check_transformer_get_feature_names_out("map", transformer)
    estimator_checks.check_transformer_get_feature_names_out_pandas("map", transformer)
    estimator_checks.check_set_output_transform_pandas("map", transformer)


def test_monomials_are_scikit_learns_with_multinomial_weights(data):
    table = pd.DataFrame(data[0], columns=["a", "b", "größe"])
    ours = mercer.PolynomialKernelFeatures(4, 0.5, 3).set_output(transform="pandas")
    features, plain = ours.fit_transform(table), PolynomialFeatures(4).fit(table)
    weights = [
        24 * 0.5 ** sum(p) * 3 ** (4 - sum(p)) / math.prod(map(math.factorial, [*p, 4 - sum(p)]))
        for p in plain.powers_.tolist()
    ]
    assert_allclose(features, plain.transform(table) * np.sqrt(weights), rtol=1e-14)
    names = [name.replace(" ", "*") for name in plain.get_feature_names_out()]
    assert list(features) == ["const", *names[1:]]


def test_dimensions():
    assert mercer.feature_dimension("poly(degree=5, coef0=0)", 784) == 2_499_930_696_592
    assert mercer.feature_dimension(mercer.Kernel("poly[a,b] + linear"), ["a", "b", "c"]) == 9
    with pytest.raises(OverflowError):
        mercer.feature_dimension("poly(degree=50)", 784)
    with pytest.raises(ValueError, match="methods that apply"):
        mercer.feature_dimension("rbf", 2)
    with pytest.raises(MemoryError, match="2499930696592"):
        mercer.PolynomialKernelFeatures(5, coef0=0).fit(np.ones((2, 784)))


def test_worked_values():
    taylor = mercer.GaussianTaylorFeatures(1, 4)
    assert np.dot(*taylor.fit_transform([[1], [2]])) == pytest.approx(0.574594990, abs=1e-9)
    assert taylor.error_bound_ == pytest.approx(1 - 103 / 3 * math.exp(-4))
    grid = mercer.GaussianGridFeatures(step=0.5).fit_transform([[0], [1]])
    assert np.dot(*grid) == pytest.approx(math.exp(-0.5), abs=1e-8)
    prior = mercer.KernelFeatures("linear", prior_cov=[[2, 1], [1, 2]])
    assert np.dot(*prior.fit_transform([[1, 2], [3, 4]])) == pytest.approx(32)


@pytest.mark.parametrize("gamma", [0.7, "scale"])
@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
def test_rbf_sampler_gives_scikit_learns_features(data, gamma, form):
    X, X_new = form(data[0]), form(data[2])
    a, b = (m.RBFSampler(gamma=gamma, random_state=3).fit(X) for m in (mercer, theirs))
    tolerance = 100 * np.finfo(X.dtype).eps
    assert_allclose(a.transform(X_new), b.transform(X_new), atol=tolerance, strict=True)
    assert_allclose(a.random_weights_, b.random_weights_, rtol=tolerance, strict=True)
    assert_array_equal(a.random_offset_, b.random_offset_, strict=True)


@pytest.mark.parametrize("kernel", ["rbf", "laplacian", "poly", "chi2", lambda a, b: a @ b + 1])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_nystroem_gives_scikit_learns_features(data, kernel, form):
    X, _, X_new = data
    settings = {"n_components": 4, "random_state": 3}
    b = theirs.Nystroem(kernel, **settings).fit(X)
    if callable(kernel):
        form = np.asarray
    a = mercer.Nystroem(kernel, **settings).fit(form(X))
    assert_allclose(a.transform(form(X_new)), b.transform(X_new), atol=1e-9)
    assert_allclose(a.normalization_, b.normalization_, atol=1e-8)
    assert_array_equal(a.component_indices_, b.component_indices_)


def test_nystroem_on_similarities_and_on_wide_sparse_rows(data, rng):
    X, _, X_new = data
    k, settings = mercer.Kernel("rbf(gamma=1)"), {"n_components": 9, "random_state": 0}
    expected = mercer.Nystroem(k, **settings).fit(X).transform(X_new)
    given = mercer.Nystroem("precomputed", **settings).fit(k(X))
    assert_allclose(given.transform(k(X_new, X)), expected, atol=1e-11)

    wide = sparse.random_array((50, 10**5), density=1e-4, format="csr", rng=rng)
    a, b = (m.Nystroem(gamma=0.1, **settings).fit_transform(wide) for m in (mercer, theirs))
    assert_allclose(a, b, atol=1e-11)


def test_rbf_sampler_on_wide_sparse_rows(rng):
    wide = sparse.random_array((50, 5000), density=0.004, format="csr", rng=rng)
    a, b = (m.RBFSampler(random_state=0).fit_transform(wide) for m in (mercer, theirs))
    assert_allclose(a, b, atol=1e-14)


def test_nystroem_keeps_a_kernel_of_small_values(data):
    X = 1e-9 * data[0]
    features = mercer.Nystroem("linear", n_components=9, random_state=0).fit_transform(X)
    assert_allclose(features @ features.T, X @ X.T, rtol=1e-11)


@pytest.mark.filterwarnings("ignore::mercer.MercerWarning")
@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
def test_files_and_pickles_give_the_same_features(transformer, data, tmp_path):
    X, _, X_new = data
    fitted = pickle.loads(pickle.dumps(transformer)).fit(X)
    fitted.save(tmp_path / "map")
    for copy in (mercer.load(tmp_path / "map"), pickle.loads(pickle.dumps(fitted))):
        assert_array_equal(copy.transform(X_new), fitted.transform(X_new))
        assert copy.error_ == fitted.error_


def test_the_reported_error_is_the_measured_one(data):
    X = data[0][:30]
    transformer = mercer.KernelFeatures("matern32", method="fourier", random_state=0)
    features, gram = transformer.fit_transform(X), transformer.kernel_(X)
    error = np.linalg.norm(features @ features.T - gram) / np.linalg.norm(gram)
    assert transformer.error_ == pytest.approx(error)


@pytest.mark.parametrize(
    ("transformer", "words"),
    [
        (mercer.KernelFeatures(method="magic"), "method is 'magic'"),
        (mercer.KernelFeatures(dim=3), "takes no dim"),
        (mercer.PolynomialKernelFeatures(degree=2.5), "degree"),
        (mercer.GaussianTaylorFeatures(order=-1), "order"),
        (mercer.GaussianGridFeatures(sigma=[1, 2]), "sigma"),
        (mercer.RBFSampler(gamma="auto"), "gamma"),
        (mercer.Nystroem(n_components=0), "n_components"),
    ],
)
def test_bad_parameters(transformer, words, data):
    with pytest.raises(ValueError, match=words):
        transformer.fit(data[0])
