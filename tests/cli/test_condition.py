import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

CHAIN = np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]])


def report(mercer, *arguments, status):
    return json.loads(mercer.run("check", *arguments, "--json", status=status).stdout)


@pytest.mark.parametrize(
    ("style", "words"),
    [("%.3f", "up to 0.0005"), ("%.6g", "6 significant digits"), ("%.3e", "4 significant digits")],
)
def test_a_rounded_file_is_valid_in_those_words(mercer, style, words):
    x = np.linspace(0, 4, 150)
    K = np.exp(-0.5 * (x[:, None] - x) ** 2)
    np.savetxt(mercer.folder / "k.csv", K, style, ",")
    assert f"valid within the file's rounding ({words})" in mercer.run("check", "k.csv").stdout
    assert report(mercer, "k.csv", "--rounding", 0, status=1)["value"] < 0
    mercer.save("k.csv", K)
    assert report(mercer, "k.csv", status=0)["verdict"] == "valid"


@pytest.mark.parametrize(
    "text",
    [
        "1,1,0\n1,1,1\n0,1,1\n",
        ",a,b,c\na,1,1,0\nb,1,1,1\nc,0,1,1\n",
        "id;a;b;c\na;1;0,9;0,1\nb;0,9;1;0,9\nc;0,1;0,9;1\n",
        "a 1.000 0.800 0.200\nb 0.800 1.000 0.800\nc 0.200 0.800 1.000\n",
    ],
)
def test_short_numbers_are_no_excuse(mercer, text):
    found = json.loads(mercer.run("check", "-", "--json", input=text, status=1).stdout)
    assert (found["verdict"], len(found["witness"])) == ("not a kernel", 3)


def test_other_inputs(mercer):
    mercer.save("k.csv", [[2, 1], [0, 2]])
    assert report(mercer, "k.csv", status=1)["entry"] == [0, 1]
    mercer.save("x.csv", [[1], [2]])
    found = report(mercer, "-k", "sigmoid(gamma=1, coef0=-1)", "x.csv", "--eigenvalues", status=1)
    assert_allclose([found["min_eigenvalue"], found["max_eigenvalue"]], [-0.4121754, 1.4072302])
    assert len(report(mercer, "-k", "sigmoid", status=1)["points"]) <= 4
    assert "by construction" in mercer.run("check", "-k", "rbf + linear").stdout
    assert "not a square matrix" in mercer.error("check", "x.csv")
    assert "give a matrix or a kernel" in mercer.error("check")


def test_repair_carries_over_by_name(mercer):
    mercer.save("k.csv", CHAIN, "a,b,c")
    mercer.save("new.csv", CHAIN[:2, ::-1], "c,b,a")
    done = mercer.run("repair", "k.csv", "-o", "r.npy", "--save", "m", "--json")
    assert_allclose(json.loads(done.stdout)["distance"], np.sqrt(2) - 1)
    assert report(mercer, "r.npy", status=0)["verdict"] == "valid"
    expected = np.load(mercer.folder / "r.npy")[:2]
    lines = mercer.run("repair", "k.csv", "--apply", "new.csv").stdout.splitlines()
    assert_allclose(np.loadtxt(lines[1:], delimiter=","), expected)
    assert_allclose(mercer.numbers("predict", "m", "new.csv"), expected)
    assert "overwrite" in mercer.error("repair", "k.csv", "--apply", "new.csv", "-o", "new.csv")
