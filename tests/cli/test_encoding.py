"""Text, gaps and useless columns, against the same tables encoded with NumPy."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.kernel_ridge import KernelRidge

EXACT = ["--model", "krr", "--lambda=0.1", "--no-intercept", "-o", "m"]
COLOURS = np.array(["blue", "dark green", "red"])


def write(mercer, name, **columns):
    rows = [",".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
    (mercer.folder / name).write_text("\n".join([",".join(columns), *rows, ""]))


@pytest.fixture
def mixed():
    rng = np.random.default_rng(0)
    size, level = rng.normal(size=60), rng.integers(3, size=60)
    return size, level, np.sin(size) + level**2


def test_levels_ignore_case_and_spaces_and_an_unseen_one_is_their_average(mercer, mixed):
    size, level, y = mixed
    typed = [
        f'" {c.upper().replace(" ", "  ")}"' if i % 7 == 0 else c
        for i, c in enumerate(COLOURS[level])
    ]
    write(mercer, "train.csv", size=size, colour=typed, y=y)
    report = json.loads(
        mercer.run("fit", "train.csv", "-k", "rbf(gamma=0.5)", *EXACT, "--json").stdout
    )
    assert report["column_names"] == ["size", "colour=blue", "colour=dark green", "colour=red"]

    write(mercer, "new.csv", colour=["Red", "pink", "NA", "blue"], size=[0.5, 1, 2, ""])
    shares = np.bincount(level) / 60
    new = [[0.5, 0, 0, 1], [1, *shares], [2, *shares], [size.mean(), 1, 0, 0]]
    peer = KernelRidge(alpha=0.1, kernel="rbf", gamma=0.5).fit(np.c_[size, np.eye(3)[level]], y)
    assert_allclose(mercer.numbers("predict", "m", "new.csv")[:, 0], peer.predict(new), rtol=1e-8)
    note = mercer.run("predict", "m", "new.csv").stderr
    assert "filled in: 2 in 'size', 'colour'" in note
    assert "average level: 1 in 'colour'" in note


@pytest.mark.parametrize(
    "kernel", ["rbf[colour, size](l=[3, 2])", "rbf[2, 1](l=[3, 2])", "rbf(l=[9, 2, 3])"]
)
def test_a_kernel_names_the_tables_columns_and_can_be_pasted_back(mercer, mixed, kernel):
    size, level, y = mixed
    write(
        mercer, "train.csv", id=[f"s{i}" for i in range(60)], size=size, colour=COLOURS[level], y=y
    )
    printed = json.loads(mercer.run("fit", "train.csv", "-k", kernel, *EXACT, "--json").stdout)
    x = np.c_[size / 2, np.eye(3)[level] / 3]
    expected = KernelRidge(alpha=0.1, kernel="rbf", gamma=0.5).fit(x, y).predict(x)
    assert_allclose(mercer.numbers("predict", "m", "train.csv")[:, 0], expected, atol=1e-8)
    mercer.run("fit", "train.csv", "-k", printed["kernel"], *EXACT)
    assert_allclose(mercer.numbers("predict", "m", "train.csv")[:, 0], expected, atol=1e-8)
    assert "left out" in mercer.error("fit", "train.csv", "-k", "rbf[id]", *EXACT)


def test_columns_that_are_left_out_are_named_and_not_needed_again(mercer, mixed):
    size, _, y = mixed
    write(mercer, "train.csv", id=[f"s{i}" for i in range(60)], one=[1] * 60, size=size, y=y)
    notes = mercer.run("fit", "train.csv", "--model", "krr", "-o", "m").stderr
    assert "hardly repeat: 'id'" in notes
    assert "constant or empty: 'one'" in notes
    write(mercer, "new.csv", size=size)
    assert_array_equal(
        mercer.numbers("predict", "m", "new.csv"), mercer.numbers("predict", "m", "train.csv")
    )


def test_a_level_that_only_one_row_has_is_pointed_out(mercer, mixed):
    _, level, y = mixed
    write(mercer, "train.csv", colour=["red.", *COLOURS[level[1:]]], y=y)
    assert "may be misspelt: 'red.'." in mercer.run("fit", "train.csv", "-o", "m").stderr


def test_a_constant_column_stays_where_it_matters(mercer, mixed):
    size, _, y = mixed
    write(mercer, "train.csv", one=[1] * 60, size=size, y=y)
    mercer.run("fit", "train.csv", "-k", "poly", *EXACT)
    x = np.c_[np.ones(60), size]
    expected = KernelRidge(alpha=0.1, kernel="poly", degree=2, gamma=1).fit(x, y).predict(x)
    assert_allclose(mercer.numbers("predict", "m", "train.csv")[:, 0], expected, atol=1e-8)


def test_frequent_gaps_get_an_indicator(mercer, mixed):
    size, level, _ = mixed
    write(mercer, "train.csv", size=np.where(level == 0, np.nan, size), y=5.0 * (level == 0))
    notes = mercer.run("fit", "train.csv", "--model", "gp", "-o", "m").stderr
    assert f"filled in: {np.sum(level == 0)} in 'size'" in notes
    write(mercer, "new.csv", size=["?", size[level != 0].mean()])
    assert_allclose(mercer.numbers("predict", "m", "new.csv")[:, 0], [5, 0], atol=0.01)


def test_numbers_among_words_are_levels_only_if_they_are_few(mercer, mixed):
    size, level, y = mixed
    write(mercer, "train.csv", doors=np.array(["2", "04", "more"])[level], y=level**2)
    mercer.run("fit", "train.csv", "--model", "gp", "-o", "m")
    write(mercer, "new.csv", doors=[4.0, 2])
    assert_allclose(mercer.numbers("predict", "m", "new.csv")[:, 0], [1, 0], atol=0.1)

    for column, word in [(size, "failed"), (level, "failed"), (size, "inf"), (size, "1e999")]:
        cells = [*column[:40], word, *column[41:]]
        write(mercer, "bad.csv", a=cells, y=y)
        assert f"line 42, column 'a': '{word}'" in mercer.error("fit", "bad.csv", "-o", "m")
    write(mercer, "bad.csv", a=np.where(level == 0, "<0.1", size), y=y)
    assert "'<0.1' is not a number" in mercer.error("fit", "bad.csv", "-o", "m")


def test_a_word_in_a_models_numeric_column_is_an_error(mercer, fitted):
    write(mercer, "new.csv", a=["x", "x"], b=[1, 2], c=[1, 2])
    assert "line 2, column 'a': 'x'" in mercer.error("predict", "m", "new.csv")


def test_too_many_levels_or_classes_are_refused(mercer):
    write(mercer, "train.csv", town=[f"t{i % 1001}" for i in range(4004)], y=range(4004))
    assert "1001 levels, but the limit is 1000" in mercer.error("fit", "train.csv", "-o", "m")
    assert "the limit on classes" in mercer.error("fit", "train.csv", "-y", "town", "-o", "m")


@pytest.mark.parametrize("copies", [1, 2])
def test_cv_agrees_with_the_automatic_fits_own_validation(mercer, mixed, copies):
    size, level, y = mixed
    weight, y = 10.0 + 5 * level, y + np.random.default_rng(1).normal(0, 0.2, 60)
    columns = {"size": size, "colour": COLOURS[level], "w": weight, "y": y}
    write(mercer, "train.csv", **{name: np.tile(c, copies) for name, c in columns.items()})
    options = ["train.csv", "--weight", "w", "--json"]
    report = json.loads(mercer.run("fit", *options, "-o", "m").stdout)
    validation = json.loads(mercer.run("cv", *options, "--loo").stdout)
    assert validation["optimistic"]
    assert_allclose(validation["rmse"], report["validation_rmse"], rtol=1e-6)


def test_the_default_model_is_the_first_that_has_the_options(mercer, table):
    def report(*options):
        return json.loads(mercer.run("fit", "train.csv", "-o", "m", "--json", *options).stdout)

    assert "automatic" in report("--noise", 0.1)
    assert report("--lambda", 0.1)["model"] == "krr"
    assert "no option --lambda" in mercer.error("fit", "train.csv", "--model", "auto", "--lambda=1")
