import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


def features(mercer, *arguments):
    header, *lines = mercer.run("features", *arguments).stdout.splitlines()
    return header, np.loadtxt(lines, delimiter=",", ndmin=2)


def test_columns_are_named_and_kept(mercer, table):
    header, values = features(mercer, "-k", "poly[a,c](coef0=0)", "train.csv", "--keep", "y")
    a, _, c, y = table.T
    assert header == "y,a^2,a*c,c^2"
    assert_allclose(values.T, [y, a * a, 2**0.5 * a * c, c * c], rtol=1e-15)


def test_a_file_without_a_header(mercer, table):
    mercer.save("bare.csv", table)
    header, values = features(mercer, "-k", "linear", "bare.csv", "-x", "2,0", "--save", "m")
    assert header == "x2,x0"
    assert_array_equal(values, table[:, [2, 0]])
    assert_array_equal(mercer.numbers("predict", "m", "bare.csv"), values)


@pytest.mark.parametrize("method", ["taylor", "grid", "fourier", "nystroem"])
def test_new_rows_get_the_fitted_map(mercer, table, method):
    mercer.save("new.csv", table[:5, ::-1], "y,c,b,a")
    command = "-k", "rbf", "train.csv", "-x", "a,b", "--method", method, "--dim", 30, "--seed", 7
    header, values = features(mercer, *command, "--save", "m")
    assert_allclose(features(mercer, *command, "--apply", "new.csv")[1], values[:5], atol=1e-9)
    assert mercer.run("predict", "m", "new.csv").stdout.splitlines()[0] == header
    assert_allclose(mercer.numbers("predict", "m", "new.csv"), values[:5], atol=1e-9)
    assert "relative error" in mercer.run("features", *command).stderr

    report = json.loads(mercer.run("features", *command, "-o", "f.npy", "--json").stdout)
    assert_array_equal(np.load(mercer.folder / "f.npy"), values)
    assert report["dimension"] == int(mercer.run("features", *command, "--count").stdout)


def test_a_prior(mercer):
    mercer.save("uv.csv", [[1, 2], [3, 4]])
    mercer.save("s.csv", [[2, 1], [1, 2]])
    u, v = features(mercer, "-k", "linear", "uv.csv", "--prior-cov", "s.csv")[1]
    assert u @ v == pytest.approx(32)


def test_a_huge_map_is_counted_but_not_made(mercer):
    mercer.save("wide.csv", np.ones((2, 784)))
    command = "features", "-k", "poly(degree=5, coef0=0)", "wide.csv"
    assert mercer.run(*command, "--count").stdout == "2499930696592\n"
    assert "2499930696592 features" in mercer.error(*command)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-k", "periodic"], "the methods that apply are nystroem"),
        (["-k", "poly", "--order", 2], "takes no order"),
        (["-k", "poly", "--keep", "y", "-o", "f.npy"], "--keep needs CSV"),
        (["-k", "poly", "--count", "-o", "f.csv"], "only the dimension"),
        (["-k", "poly", "-o", "train.csv"], "would overwrite"),
    ],
)
def test_refusals(mercer, table, arguments, words):
    assert words in mercer.error("features", "train.csv", *arguments)


def test_features_can_be_piped_to_a_fit(mercer, table):
    lifted = mercer.run("features", "-k", "poly", "train.csv", "--keep", "y").stdout
    mercer.run("fit", "-", "-y", "y", "--model", "ridge", "-o", "m", input=lifted)
    assert mercer.numbers("predict", "m", "-", input=lifted).shape == (len(table), 1)
