import json

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut, cross_val_predict

FIXED = ["--model", "krr", "-k", "rbf(gamma=0.3)", "--lambda", "0.1", "--no-intercept"]


def report(mercer, *arguments):
    return json.loads(mercer.run("cv", *arguments, "--json").stdout)


def refitted_rmse(table, splitter, groups=None):
    model, x, y = KernelRidge(0.1, kernel="rbf", gamma=0.3), table[:, :3], table[:, 3]
    held_out = cross_val_predict(model, x, y, groups=groups, cv=splitter)
    return pytest.approx(np.sqrt(np.mean((held_out - y) ** 2)), rel=1e-9)


def test_leave_one_out(mercer, table):
    found = report(mercer, "train.csv", "--loo", *FIXED)
    assert found["rmse"] == refitted_rmse(table, LeaveOneOut())
    assert (found["folds"], found["method"], found["optimistic"]) == (40, "closed form", False)
    assert "nll" not in found
    assert report(mercer, "train.csv", "--loo", "--model", "krr")["optimistic"]


@pytest.mark.parametrize("model", [["ols"], ["ridge", "--lambda", 30, "--scale", "none"]])
@pytest.mark.parametrize("unit", [0.01, 3])
def test_a_linear_model_leaves_out_by_leverage(mercer, model, unit):
    rng = np.random.default_rng(0)
    rows = np.column_stack([rng.standard_t(2, (1050, 3)), unit * rng.uniform(size=1050)])
    rows[:20, :2] = rows[20:40, :2]
    mercer.save("l.csv", rows, "a,b,y,w")
    given = ["l.csv", "--loo", "--weight", "w", "--model", *model]
    closed, refitted = report(mercer, *given), report(mercer, *given, "--refit")
    assert (closed["method"], closed["folds"]) == ("closed form", 1030)
    assert closed["rmse"] == pytest.approx(refitted["rmse"], rel=1e-10)


def test_groups_may_be_text_and_are_no_input(mercer, table):
    groups = [f"batch {i % 6}" for i in range(40)]
    lines = [",".join([*map(repr, row), g]) for row, g in zip(table.tolist(), groups, strict=True)]
    (mercer.folder / "g.csv").write_text("\n".join(["a,b,c,y,batch", *lines]))
    found = report(mercer, "g.csv", "--group", "batch", *FIXED)
    assert found["rmse"] == refitted_rmse(table, LeaveOneGroupOut(), groups)
    fitted = mercer.run("fit", "g.csv", "--group", "batch", "--model", "krr", "-o", "m").stdout
    assert "leave-group-out; optimistic" in fitted
    assert len(mercer.numbers("predict", "m", "train.csv")) == 40

    (mercer.folder / "g.csv").write_text("\n".join(["a,b,c,y,batch", *lines, "1,2,3,4,"]))
    assert "line 42, column 'batch'" in mercer.error("cv", "g.csv", "--group", "batch")


def test_text_and_gaps_are_encoded_in_each_fold(mercer, table):
    kinds = ["lone"] + ["tin", "zinc", "lead"] * 13
    lines = [
        f"{row[0] if i % 9 else ''},{kind},{row[0] / 4 + 5 * (kind == 'tin')}"
        for i, (row, kind) in enumerate(zip(table.tolist(), kinds, strict=True))
    ]
    (mercer.folder / "t.csv").write_text("\n".join(["a,metal,y", *lines]))
    for how in ("--loo", "--folds=4"):
        found = report(mercer, "t.csv", how, "--model", "krr", "-k", "rbf[a] + linear[metal]")
        assert found["r2"] > 0.8
        assert found["repeated_rows"] == 3


def test_folds_follow_the_seed(mercer, table):
    runs = [report(mercer, "train.csv", "--folds", 4, "--seed", seed, *FIXED) for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert (runs[0]["folds"], runs[0]["train_rows"]) == (4, 30)


def test_a_learning_curve_with_error_bars(mercer, table):
    found = report(mercer, "train.csv", "--model", "gp", "--sizes")
    assert [point["train_rows"] for point in found["sizes"]] == [8, 16, 32]
    assert found["sizes"][-1]["nll"] == found["nll"]
    assert 0.5 < found["coverage95"] <= 1
    assert len(mercer.run("cv", "train.csv", "--sizes", *FIXED).stdout.splitlines()) == 13


def test_each_row_keeps_its_own_noise(mercer, table):
    mercer.save("n.csv", np.column_stack([table, np.arange(1, 41) / 50]), "a,b,c,y,v")
    given = ["n.csv", "--loo", "--model", "gp", "-k", "1 * rbf(l=1)", "--noise", 0]
    closed = report(mercer, *given, "--noise-column", "v")
    refitted = report(mercer, *given, "--noise-column", "v", "--refit")
    assert closed["rmse"] == pytest.approx(refitted["rmse"], rel=1e-9)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--folds", 1], "--folds"),
        (["--folds", 2.5], "whole"),
        (["--folds", 41], "the data has 40"),
        (["--folds", 3, "--loo"], "not both"),
        (["--sizes", "--loo"], "--sizes"),
        (["--group", "a,b"], "one column"),
        (["--group", "a", "-x", "a,b"], "used twice"),
    ],
)
def test_mistakes(mercer, table, arguments, words):
    assert words in mercer.error("cv", "train.csv", *arguments)
