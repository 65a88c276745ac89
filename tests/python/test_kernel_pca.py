import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import decomposition
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer
from mercer import Kernel, KernelFeatures, KernelPCA, MercerWarning, gram_features


def centred(K):
    K = K - K.mean(axis=0)
    return K - K.mean(axis=1)[:, None]


def assert_leading_pairs(model, K):
    K, V, values = centred(K), model.eigenvectors_, model.eigenvalues_
    expected = np.linalg.eigvalsh(K)[::-1][: len(values)]
    assert_allclose(values, expected, atol=1e-11 * values[0])
    assert_allclose(V.T @ V, np.eye(len(values)), atol=1e-12)
    residual = np.linalg.norm(K @ V - V * values, axis=0).max() / values[0]
    assert residual < 1.1e-10
    assert_allclose(model.residual_, residual, atol=1e-13)


@parametrize_with_checks(
    [KernelPCA(), KernelPCA(2, kernel="rbf"), KernelPCA(2, kernel="precomputed")]
)
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize("count", [2, 9])
@pytest.mark.parametrize("kernel", ["poly", "rbf", "cosine", lambda x, y: np.minimum(x, y).sum()])
def test_agrees_with_scikit_learn(data, kernel, count):
    X, _, X_new = data
    settings = {"kernel": kernel, "fit_inverse_transform": isinstance(kernel, str)}
    ours, theirs = KernelPCA(count, **settings), decomposition.KernelPCA(count, **settings)
    assert_allclose(ours.fit_transform(X), theirs.fit_transform(X), atol=1e-8, strict=True)
    assert_allclose(ours.eigenvalues_, theirs.eigenvalues_, atol=1e-10)
    Z = theirs.transform(X_new)
    assert_allclose(ours.transform(X_new), Z, atol=1e-8, strict=True)
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    if ours.fit_inverse_transform and kernel != "cosine":
        assert_allclose(ours.inverse_transform(Z), theirs.inverse_transform(Z), atol=1e-7)


@pytest.mark.parametrize(
    ("rows", "count", "text"),
    [
        (100, 40, "matern32(l=1)"),
        (400, 1, "laplace_l1(l=2)"),
        (400, 12, "rbf(l=0.05)"),
        (1500, 5, "rbf(l=1) + 0.1 * linear"),
        (1500, 3, "1e60 * poly"),
    ],
)
def test_every_path_finds_the_leading_pairs(rng, rows, count, text):
    X = rng.normal(size=(rows, 3))
    model = KernelPCA(count, kernel=Kernel(text))
    components = model.fit_transform(X)
    assert_leading_pairs(model, Kernel(text)(X))
    assert_allclose(model.transform(X), components, atol=1e-9 * abs(components).max())


def test_repeated_eigenvalues_are_all_found():
    """On a torus the first comes four times."""
    angles = 2 * np.pi * np.mgrid[:20, :20].reshape(2, -1).T / 20
    K = rbf_kernel(np.hstack([np.cos(angles), np.sin(angles)]))
    model = KernelPCA(6, kernel="precomputed").fit(K)
    assert model.report_["solver"] == "block Lanczos"
    assert_leading_pairs(model, K)
    assert_allclose(model.eigenvalues_[:4], model.eigenvalues_[0])


def test_far_from_the_origin(rng):
    X = rng.integers(0, 100, (200, 3)).astype(float)
    near, far = KernelPCA().fit(X), KernelPCA().fit(X + 1.7e9)
    assert_allclose(far.transform(X + 1.7e9), near.transform(X), atol=1e-9)
    assert_allclose(near.eigenvalues_, decomposition.PCA().fit(X).singular_values_ ** 2)


def test_zero_and_negative_eigenvalues(data):
    X = data[0]
    assert_array_equal(KernelPCA(5).fit(X).transform(X)[:, 3:], 0)
    assert KernelPCA(5, remove_zero_eig=True).fit(X).transform(X).shape == (70, 3)
    assert KernelPCA(kernel="poly", degree=2).fit_transform(X).shape == (70, 9)
    assert KernelPCA(kernel="rbf").fit(np.ones((50, 2))).transform([[0, 1]]).shape == (1, 0)
    assert KernelPCA(kernel="precomputed").fit_transform(np.float32(X @ X.T)).shape == (70, 3)
    with pytest.warns(MercerWarning, match="indefinite"):
        assert KernelPCA(kernel="sigmoid").fit(X).eigenvalues_.min() > 0


def test_saving_and_the_shell(data, tmp_path, shell):
    X, _, X_new = data
    model = KernelPCA(3, kernel="rbf", gamma=0.5).fit(X)
    model.save(tmp_path / "m")
    for copy in (mercer.load(tmp_path / "m"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.transform(X_new), model.transform(X_new))
        assert_array_equal(copy.eigenvalues_, model.eigenvalues_)
    np.save(tmp_path / "x.npy", X)
    lines = shell("features", "-krbf(gamma=0.5)", "--method=pca", "--dim=3", tmp_path / "x.npy")
    assert_allclose(np.loadtxt(lines.splitlines()[1:], delimiter=","), model.transform(X))


def test_gram_features(rng):
    S = np.array([[2.0, 1], [1, 2]])
    assert_allclose(gram_features(S) @ gram_features(S).T, S, atol=1e-15)
    assert gram_features(np.zeros((3, 3))).shape == (3, 0)
    X = rng.normal(size=(200, 7)) * 10.0 ** rng.uniform(-9, 9, (200, 1))
    F, lengths = gram_features(X @ X.T), np.linalg.norm(X, axis=1)
    assert F.shape == (200, 7)
    assert abs((F @ F.T - X @ X.T) / np.outer(lengths, lengths)).max() < 1e-14
    assert gram_features(np.float32(X) @ np.float32(X).T).shape == (200, 7)
    K = rbf_kernel(rng.uniform(size=(400, 2)))
    F = gram_features(K)
    assert F.shape[1] < 120
    assert_allclose(F @ F.T, K, atol=1e-12)
    with pytest.raises(ValueError, match=r"indefinite.*repair"):
        gram_features([[1, 1, 0], [1, 1, 1], [0, 1, 1]])


@pytest.mark.parametrize("precomputed", [False, True])
def test_new_points_enter_through_their_similarities(data, precomputed):
    (X, _, X_new), k = data, Kernel("poly(degree=3)")
    old, new = (k(X), k(X_new, X)) if precomputed else (X, X_new)
    fitted = KernelFeatures("precomputed" if precomputed else k, method="eigen").fit(old)
    F = pickle.loads(pickle.dumps(fitted)).transform(new)
    assert F.shape == (20, 20)
    assert_allclose(F @ fitted.transform(old).T, k(X_new, X), rtol=1e-11)
    assert_allclose(F @ F.T, k(X_new), rtol=1e-9)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_sparse_rows_give_the_same_components(kernel):
    X = sparse.random(120, 40, 0.05, "csr", random_state=0)
    dense = KernelPCA(3, kernel=kernel).fit_transform(X.toarray())
    model = pickle.loads(pickle.dumps(KernelPCA(3, kernel=kernel).fit(X)))
    assert_allclose(model.transform(X), dense, atol=1e-8)
