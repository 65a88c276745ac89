import copy
import gc
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from mercer import Kernel

GAUSSIAN = "rbf(gamma=0.5)"
UNIX_TIME = 1.7e9


def gaussian(X, Y):
    return np.exp(-0.5 * cdist(X, Y, "sqeuclidean"))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("linear", 11),
        ("linear(cov=[[2, 1], [1, 2]])", 32),
        ("poly(degree=2, gamma=1, coef0=0)", 121),
        ("poly", 144),
        ("rbf(sigma=2)", 0.36787944117144),
        ("rbf(cov=[[2, 1], [1, 2]])", 0.26359713811573),
        ("laplace_l2(l=2)", 0.24311673443421),
        ("laplace_l1(l=2)", 0.13533528323661),
        ("sigmoid(gamma=0.1, coef0=-1)", 0.09966799462496),
        ("cosine", 11 / np.sqrt(125)),
        ("tanimoto", 11 / 19),
    ],
)
def test_worked_values(expression, value):
    assert_allclose(Kernel(expression)([[1, 2]], [[3, 4]]), [[value]], rtol=1e-12)


def test_far_from_the_origin():
    K = Kernel(GAUSSIAN)(UNIX_TIME + np.arange(4.0)[:, None])
    assert_allclose(K[0], [1, 0.6065306597126, 0.1353352832366, 0.0111089965382], atol=1e-12)


def test_two_distant_clusters():
    x = np.array([[0], [1], [UNIX_TIME], [UNIX_TIME + 1]])
    K = Kernel(GAUSSIAN)(x - x.mean())
    assert_allclose([K[0, 1], K[2, 3]], 0.6065306597126, atol=1e-12)


def test_periodic_is_positive_semi_definite_in_two_columns():
    K = Kernel("periodic(l=1, period=1)")([[0, 0], [1, 0], [0, 1]])
    assert_allclose(np.linalg.eigvalsh(K), [0, 0, 3], atol=1e-12)


@pytest.mark.parametrize("definition", [GAUSSIAN, gaussian])
def test_gram_diagonal_and_product(definition, data, rng):
    X, _, Y = data
    k, V = Kernel(definition), rng.normal(size=(len(Y), 3))
    assert_allclose(k(X), gaussian(X, X), atol=1e-12)
    assert_allclose(k(X, Y), gaussian(X, Y), atol=1e-12)
    assert_allclose(k.diag(X), np.ones(len(X)), atol=1e-12, strict=True)
    assert_allclose(k.matvec(X, V, Y), gaussian(X, Y) @ V, atol=1e-11)
    assert_allclose(k.matvec(Y, V[:, 0]), gaussian(Y, Y) @ V[:, 0], atol=1e-11, strict=True)


def unaligned(X):
    moved = np.ndarray(X.shape, X.dtype, bytearray(X.nbytes + 1), offset=1)
    moved[:] = X
    return moved


@pytest.mark.parametrize(
    "layout",
    [
        np.asfortranarray,
        lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
        lambda X: np.repeat(X, 2, axis=1)[:, ::2],
        lambda X: X.astype(X.dtype.newbyteorder()),
        lambda X: X.astype(object),
        unaligned,
        np.ndarray.tolist,
        pd.DataFrame,
        sparse.csc_array,
    ],
)
def test_layout_does_not_matter(layout, data):
    k = Kernel(GAUSSIAN)
    assert_array_equal(k(layout(data[0])), k(data[0]))


@pytest.mark.parametrize(
    ("x_type", "y_type", "result"),
    [("f4", "f4", "f4"), ("f4", "f8", "f8"), ("i1", "f4", "f8"), ("f2", "u1", "f8")],
)
def test_result_is_float32_only_if_every_input_is(x_type, y_type, result):
    X, Y = np.full((2, 3), 100, x_type), np.full((4, 3), 100, y_type)
    k = Kernel("linear")
    assert_array_equal(k(X, Y), np.full((2, 4), 30_000, result), strict=True)
    assert k.matvec(X, Y[:2]).dtype == result


def test_empty_input_gives_empty_output():
    assert Kernel(GAUSSIAN)(np.empty((0, 3)), np.ones((2, 3))).shape == (0, 2)


def test_algebra(data):
    X = data[0]
    a, b = Kernel("linear"), Kernel(gaussian)
    combined = np.float64(2) * a * b + sum([a, b]) * 3 + 0.5
    gc.collect()
    A, B = X @ X.T, gaussian(X, X)
    assert_allclose(combined(X), 2 * A * B + (A + B) * 3 + 0.5, rtol=1e-12)
    with pytest.raises(TypeError):
        a + "rbf"


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda k: pickle.loads(pickle.dumps(k))])
@pytest.mark.parametrize("definition", [GAUSSIAN, gaussian])
def test_copies_are_equal(definition, duplicate, data):
    k = 0.1 * Kernel(definition) + Kernel("linear")
    assert duplicate(k) == k != Kernel(definition)
    assert hash(duplicate(k)) == hash(k)
    assert_array_equal(duplicate(k)(data[0]), k(data[0]))


def test_equality_and_repr():
    k = Kernel("rbf( l = 2 )+linear")
    assert eval(repr(k)) == k == Kernel("rbf(l=2)") + Kernel("linear")
    assert Kernel(gaussian) != Kernel(np.dot)


def test_columns_by_name(data):
    X, _, Y = data
    left, right = (pd.DataFrame(A, columns=["a", "b", "größe"]) for A in (X, Y))
    k = Kernel("rbf[a,b](gamma=0.5)")
    assert_allclose(k(left, right.iloc[:, ::-1]), gaussian(X[:, :2], Y[:, :2]), atol=1e-12)
    with pytest.raises(ValueError, match="only one has 'b'"):
        k(left, right.drop(columns="b"))
    with pytest.raises(ValueError, match="depth"):
        Kernel("rbf[depth]")(left)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.ones(3), "2-D"),
        (np.ones((2, 2), complex), "real numbers"),
        ([["a", "b"]], "real numbers"),
        (np.ma.masked_equal([[1.0, 2.0]], 2), "masked"),
        ([[1, np.nan]], "(?i)nan"),
        ([[1, np.inf]], "inf"),
        (np.ones((2, 3)), "columns"),
    ],
)
def test_bad_input(X, message):
    with pytest.raises(ValueError, match=message):
        Kernel(GAUSSIAN)(X, np.ones((2, 2)))


@pytest.mark.parametrize(
    ("expression", "message"), [("rbf(", "column"), ("laplacian", "laplace_l1"), ("rbf\0x", "null")]
)
def test_bad_expression(expression, message):
    with pytest.raises(ValueError, match=message):
        Kernel(expression)


def test_output_too_big_for_memory():
    with pytest.raises(MemoryError, match="the Gram matrix needs"):
        Kernel("linear")(np.broadcast_to(1.0, (10**7, 1)))


def test_a_failing_function_raises_its_own_exception(data):
    with pytest.raises(ZeroDivisionError):
        Kernel(lambda X, Y: 1 / 0)(data[0])
    with pytest.raises(ValueError, match="each pair of rows"):
        Kernel(lambda X, Y: 1.0)(data[0])


def test_a_function_may_call_another_kernel(data):
    inner = Kernel(GAUSSIAN)
    assert_allclose(Kernel(lambda X, Y: inner(X, Y))(data[0]), inner(data[0]), atol=1e-12)
