"""Data in LIBSVM's format, in the ordinary commands."""

import gzip
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file

KRR = ("--model", "krr", "-k", "rbf(gamma=0.3)", "--lambda", "0.1")
ROWS = "1.5 1:1 3:2\n2.5 2:-1\n-3 1:0.5 2:1 3:1\n0.25\n"
DENSE = np.array([[1, 0, 2], [0, -1, 0], [0.5, 1, 1], [0, 0, 0]])


def write(mercer, name, text):
    (mercer.folder / name).write_bytes(text.encode())


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        ROWS.rstrip(),
        ROWS + "\n  \n",
        ROWS.replace("\n", " \r\n"),
        "\ufeff# a comment\n" + ROWS.replace("\n", " # 9:9\n"),
        "+1 qid:3\t1:1e0  3:+2.\n2 qid:3 2:-1 3:0\n3 qid:4 1:.5 2:1 3:1\n4 qid:4\n",
        "1 0:1 2:2\n2 1:-1\n3 0:0.5 1:1 2:1\n4\n",
    ],
)
def test_spellings_of_the_same_rows(mercer, text):
    write(mercer, "plain", text)
    (mercer.folder / "packed").write_bytes(gzip.compress(text.encode()))
    for name in ("plain", "packed"):
        assert_array_equal(mercer.numbers("gram", "-k", "linear", name), DENSE @ DENSE.T)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1 1:nan", "finite number for feature 1, but found '1:nan'"),
        ("1 1:1 2:1e999", "finite number for feature 2"),
        ("nan 1:1", "the label"),
        ("1,2 1:1 2:1", "the label"),
        ("cat 1:1 2:1", "the label"),
        ("1 2:1 1:1", "above 2"),
        ("1 2:1 2:1", "above 2"),
        ("1 1:1 2:", "feature 2"),
        ("1 1:1 2:1x", "feature 2"),
        ("1 1:1 2:1 3", "index:value"),
        ("1 1:1 2:1 -3:1", "index:value"),
        ("1 99999999999999999999999:1", "at most 100000000"),
    ],
)
@pytest.mark.parametrize(("above", "line"), [("", 1), (ROWS, 5)])
def test_a_fault_is_named_with_its_line(mercer, row, cause, above, line):
    write(mercer, "bad", f"{above}{row}\n{ROWS}")
    message = mercer.error("fit", "bad", "-o", "m")
    assert f"bad, line {line}:" in message
    assert cause in message


@pytest.mark.parametrize("text", ["1 12:30 5\n2 13:45 6\n", "1,May 12:30,5\n2,May 13:45,6\n"])
def test_times_of_day_are_not_features(mercer, text):
    write(mercer, "times", text)
    assert_array_equal(
        mercer.numbers("gram", "-k", "linear", "times", "-x", "0,2"), [[26, 32], [32, 40]]
    )


@pytest.mark.parametrize("model", [KRR, ("--model", "ridge"), ("--model", "gp"), ()])
def test_commands_agree_with_the_dense_table(mercer, table, model):
    table[:, :3] *= table[:, :3] > -0.5
    mercer.save("train.csv", table)
    dump_svmlight_file(table[:, :3], table[:, 3], str(mercer.folder / "train"), zero_based=False)
    results = []
    for name in ("train", "train.csv"):
        mercer.run("fit", name, "-o", "m", *model)
        score = json.loads(mercer.run("score", "m", name, "--json").stdout)
        cv = json.loads(mercer.run("cv", name, "--json", *model).stdout)
        results.append([*mercer.numbers("predict", "m", name)[:, 0], score["rmse"], cv["rmse"]])
    assert_allclose(*results, atol=1e-4)


@pytest.mark.parametrize("base", [0, 1])
def test_the_base_and_width_are_the_models(mercer, base):
    dump_svmlight_file(DENSE, [1.5, 2.5, -3, 0], str(mercer.folder / "train"), zero_based=not base)
    mercer.run("fit", "train", "-o", "m", *KRR)
    mercer.save("dense", [[0, 2, 0]])
    expected = mercer.numbers("predict", "m", "dense")
    write(mercer, "narrow", f"7 {base + 1}:2\n")
    write(mercer, "wide", f"7 0:{base} {base + 1}:2 9:1\n")
    assert not mercer.run("predict", "m", "narrow").stderr
    assert_allclose(mercer.numbers("predict", "m", "narrow"), expected)
    assert_allclose(mercer.numbers("predict", "m", "wide"), expected)
    assert f"left out {1 + base} value" in mercer.run("predict", "m", "wide").stderr
    assert mercer.numbers("predict", "m", "narrow", "--keep", "3")[0, 0] == 7


def test_chosen_features_are_found_again(mercer):
    write(mercer, "train", ROWS)
    write(mercer, "narrow", "0 2:-1\n")
    mercer.run("fit", "train", "-o", "m", "-x", "2,1", *KRR)
    expected = mercer.numbers("predict", "m", "train")[1]
    assert_allclose(mercer.numbers("predict", "m", "narrow")[0], expected)


def test_two_files_share_their_indices(mercer):
    write(mercer, "first", ROWS)
    write(mercer, "second", "0 0:5 2:1 2000000:4\n")
    assert_array_equal(mercer.numbers("gram", "-k", "linear", "first", "second"), DENSE[:, [1]])
