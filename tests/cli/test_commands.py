"""Each command's results, against scikit-learn and NumPy."""

import csv
import gzip
import io
import json
import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics
from sklearn.kernel_ridge import KernelRidge

GAUSSIAN = ["-k", "rbf(gamma=0.5)"]
PLAIN = ["--lambda=0.1", "--no-intercept", "-o", "m"]


def reference(x, y, weights=None):
    return KernelRidge(kernel="rbf", gamma=0.5, alpha=0.1).fit(x, y, weights).predict(x)


def test_fit_predict_and_score_agree_with_scikit_learn(mercer, table):
    mercer.run("fit", "--model", "krr", *GAUSSIAN, "train.csv", *PLAIN)
    y, expected = table[:, 3], reference(table[:, :3], table[:, 3])
    assert_allclose(mercer.numbers("predict", "m", "train.csv")[:, 0], expected, atol=1e-9)
    scores = json.loads(mercer.run("score", "m", "train.csv", "--json").stdout)
    assert scores["rmse"] == pytest.approx(metrics.mean_squared_error(y, expected) ** 0.5)
    assert scores["mae"] == pytest.approx(metrics.mean_absolute_error(y, expected))
    assert scores["r2"] == pytest.approx(metrics.r2_score(y, expected))
    assert scores["rows"] == 40


def test_several_targets_and_weights(mercer, table):
    weights = np.arange(40) % 3 + 0.5
    mercer.save("w.csv", np.column_stack([table, weights]), "a,b,c,y,w")
    mercer.run("fit", "w.csv", "-y", "Y,0", "--weight", "w", *GAUSSIAN, *PLAIN)
    assert mercer.run("predict", "m", "w.csv").stdout.startswith("prediction_y,prediction_a\n")
    expected = reference(table[:, 1:3], table[:, [3, 0]], weights)
    assert_allclose(mercer.numbers("predict", "m", "w.csv"), expected, atol=1e-9)


def test_precomputed_kernel(mercer, table):
    gram = metrics.pairwise.rbf_kernel(table[:, :3], gamma=0.5)
    mercer.save("k.csv", np.column_stack([gram, table[:, 3]]))
    np.save(mercer.folder / "new.npy", gram[:5])
    mercer.run("fit", "k.csv", "-k", "precomputed", *PLAIN)
    expected = reference(table[:, :3], table[:, 3])[:5]
    assert_allclose(mercer.numbers("predict", "m", "new.npy")[:, 0], expected, atol=1e-9)


def test_columns_are_matched_by_name(mercer, table, fitted):
    mercer.save("new.csv", table[:, [2, 3, 0, 1]], "C ,extra, a,b")
    assert_array_equal(mercer.numbers("predict", "m", "new.csv"), fitted)
    assert "no column 'y'" in mercer.error("score", "m", "new.csv")
    scores = mercer.run("score", "m", "train.csv").stdout
    assert mercer.run("score", "m", "new.csv", "-y", "extra").stdout == scores
    mercer.save("new.csv", table[:, :3], "a,z,c")
    assert "no column 'b'" in mercer.error("predict", "m", "new.csv")


def test_a_named_model_does_not_guess_positions(mercer, table, fitted):
    mercer.save("inputs.csv", table[:, :3])
    mercer.save("bare.csv", table)
    assert_array_equal(mercer.numbers("predict", "m", "inputs.csv"), fitted)
    assert "-x" in mercer.error("predict", "m", "bare.csv")
    assert_array_equal(mercer.numbers("predict", "m", "bare.csv", "-x", "0-2"), fitted)


@pytest.mark.parametrize(
    ("flags", "inputs", "target"),
    [([], [0, 1, 2], 3), (["-y", "0"], [1, 2, 3], 0), (["-x", "0,2"], [0, 2], 3)],
)
def test_files_without_headers_keep_their_layout(mercer, table, flags, inputs, target):
    mercer.save("bare.csv", table)
    mercer.save("inputs.csv", table[:, inputs])
    mercer.save("wide.csv", np.hstack([table, table]))
    mercer.run("fit", "bare.csv", *flags, *GAUSSIAN, *PLAIN)
    expected = reference(table[:, inputs], table[:, target])
    for name in "bare.csv", "inputs.csv":
        assert_allclose(mercer.numbers("predict", "m", name)[:, 0], expected, atol=1e-9)
    scores = json.loads(mercer.run("score", "m", "bare.csv", "--json").stdout)
    assert scores["r2"] == pytest.approx(metrics.r2_score(table[:, target], expected))
    assert "-x" in mercer.error("predict", "m", "wide.csv")
    assert "-y" in mercer.error("score", "m", "inputs.csv")


def test_an_index_is_not_an_input(mercer, table, fitted):
    mercer.save("indexed.csv", np.column_stack([np.arange(40), table]), ",a,b,c,y")
    assert "row labels" in mercer.run("fit", "indexed.csv", "-o", "m2").stderr
    assert_array_equal(mercer.numbers("predict", "m2", "train.csv"), fitted)


def test_rows_without_a_target(mercer):
    text = "x,y\n1,2\n2,\n3,NA\n4,1\n"
    assert "skipped 2 rows" in mercer.run("fit", "-", "-o", "m", input=text).stderr
    scores = json.loads(mercer.run("score", "m", "-", "--json", input=text).stdout)
    assert (scores["rows"], scores["skipped"]) == (2, 2)
    assert len(mercer.numbers("predict", "m", "-", input=text)) == 4
    assert mercer.run("predict", "m", "-", input="x\n").stdout == "prediction\n"


def test_kept_text_stays_text(mercer, fitted):
    cells = ['a,"b"\nc', "=1+1", "@x", "+cmd", "-inf", "-2.5", "007", "é;=2", ""]
    with open(mercer.folder / "new.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["=id", *"abc"], *([cell, 1, 2, 3] for cell in cells)])
    output = mercer.run("predict", "m", "new.csv", "--keep", "=id").stdout
    kept = [row[0] for row in csv.reader(io.StringIO(output))]
    assert kept == ["'=id", cells[0], *("'" + cell for cell in cells[1:5]), *cells[5:]]


def test_the_shown_kernel_can_be_pasted_back(mercer, fitted):
    report = dict(line.split(None, 1) for line in mercer.run("show", "m").stdout.splitlines())
    noise = json.loads(mercer.run("show", "m", "--json").stdout)["noise"]
    settings = ["-k", report["kernel"], "--noise", noise, "--model", "gp"]
    again = mercer.run("fit", "train.csv", *settings, "-o", "m2", "--json").stdout
    assert again == mercer.run("show", "m2", "--json").stdout
    assert_allclose(mercer.numbers("predict", "m2", "train.csv"), fitted, atol=1e-8)


def test_gram(mercer, table):
    x = table[:, :2]
    gram = mercer.numbers("gram", *GAUSSIAN, "train.csv", "-x", "a,b")
    assert_allclose(gram, metrics.pairwise.rbf_kernel(x, gamma=0.5), atol=1e-12)
    mercer.run("gram", *GAUSSIAN, "train.csv", "-x", "a,b", "-o", "k.npy")
    assert_array_equal(np.load(mercer.folder / "k.npy"), gram)
    mercer.save("other.csv", table[:7, ::-1], "y,c,b,a")
    paired = mercer.numbers("gram", "-k", "rbf[a,b](gamma=0.5)", "train.csv", "other.csv")
    assert_allclose(paired, gram[:, :7], atol=1e-12)
    assert "the kernel is rbf(" in mercer.run("gram", "-k", "rbf", "train.csv").stderr
    assert not mercer.run("gram", "-k", "rbf", "train.csv", "--quiet").stderr


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f8", ">f8", "<f4", "i1", ">i2", "<i4", "<i8", "<u2", "?"])
def test_npy_input(mercer, dtype, order):
    x = np.array([[1, -2], [0, 100], [-7, 3]]).astype(dtype, order=order)
    np.save(mercer.folder / "x.npy", x)
    expected = x.astype(float) @ x.astype(float).T
    assert_array_equal(mercer.numbers("gram", "-k", "linear", "x.npy"), expected)


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_other_encodings_must_be_named(mercer, encoding):
    (mercer.folder / "t.gz").write_bytes(gzip.compress("°C,y\n1,2\n3,5\n".encode(encoding)))
    assert "--encoding" in mercer.error("fit", "t.gz", "-o", "m")
    mercer.run("fit", "t.gz", "-o", "m", "--encoding", encoding)
    assert len(mercer.numbers("predict", "m", "-", input="z,°C\n1,2\n")) == 1


@pytest.mark.parametrize(("delimiter", "mark"), [(";", ","), ("\t", ","), (", ", "."), ("  ", ".")])
def test_long_files_in_other_dialects(mercer, delimiter, mark):
    x = np.random.default_rng(2).normal(size=(3000, 2)) * [1, 1e-9]
    rows = [[f"id{i}", *map(str, row), "ok"] for i, row in enumerate(x)]
    text = "".join(delimiter.join(row).replace(".", mark) + "\n" for row in rows)
    mercer.save("unit.csv", np.eye(2))
    arguments = "gram", "-k", "linear", "-", "unit.csv", "-x", "1,2"
    assert_array_equal(mercer.numbers(*arguments, input=text), x)
    assert "line 3001: expected 4" in mercer.error(*arguments, input=f"{text}a{delimiter}1\n")


def test_a_wide_file(mercer):
    x = np.random.default_rng(1).integers(9, size=(3, 100_000))
    names = [f"c{j}" for j in range(x.shape[1])]
    mercer.save("a.csv", x, ",".join(names))
    mercer.save("b.csv", x[:, ::-1], ",".join(names[::-1]).upper())
    assert_array_equal(mercer.numbers("gram", "-k", "linear", "a.csv", "b.csv"), x @ x.T)


@pytest.mark.skipif("MERCER_DATA" not in os.environ, reason="MERCER_DATA is not set")
def test_the_same_wines_in_two_dialects(mercer):
    data = Path(os.environ["MERCER_DATA"])
    results = []
    for path in data / "regression/wine.csv", data / "messy/winequality-red.csv":
        mercer.run("fit", path, "-o", "m")
        results.append(mercer.numbers("predict", "m", path))
    assert_allclose(*results, atol=1e-9)
