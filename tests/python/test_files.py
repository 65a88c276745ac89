import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import kernel_ridge
from sklearn.base import clone

import mercer
from mercer import Kernel, KernelRidge


def predictions(output):
    return np.loadtxt(output.splitlines(), skiprows=1)


@pytest.fixture
def table(data, tmp_path):
    """The contents of data.csv."""
    frame = pd.DataFrame(data[0] * [1, 10, 100], columns=["a", "b", "größe"]).assign(y=data[1])
    frame.to_csv(tmp_path / "data.csv", index=False)
    return frame


@pytest.mark.parametrize("alpha", [0.5, [0.5, 2]])
def test_save_and_load_are_exact(alpha, data, tmp_path):
    X, y, X_new = data
    Y = np.column_stack([y, -y])
    model = KernelRidge(alpha, kernel="laplacian", fit_intercept=True).fit(X, Y)
    model.save(tmp_path / "model")
    loaded = mercer.load(tmp_path / "model")
    assert_array_equal(loaded.predict(X_new), model.predict(X_new), strict=True)
    assert_array_equal(loaded.X_fit_, X)
    assert (loaded.report_, loaded.kernel_) == (model.report_, model.kernel_)
    assert_array_equal(clone(loaded).fit(X, Y).dual_coef_, model.dual_coef_)


@pytest.mark.parametrize("scale", ["auto", "standard", "none"])
def test_python_loads_the_command_lines_model(scale, table, shell, tmp_path):
    csv, path = tmp_path / "data.csv", tmp_path / "model"
    shell("fit", csv, "--model", "krr", "--scale", scale, "-o", path)
    model, X = mercer.load(path), table.drop(columns="y")
    assert isinstance(model, KernelRidge)
    assert list(model.feature_names_in_) == list(X)
    assert_array_equal(model.predict(X), predictions(shell("predict", path, csv)))
    rebuilt = model.kernel_(X.to_numpy(), model.X_fit_) @ model.dual_coef_ + model.intercept_
    assert scale == "standard" or np.allclose(rebuilt, model.predict(X))


def test_the_command_line_loads_pythons_model(table, shell, tmp_path):
    csv, path, X = tmp_path / "data.csv", tmp_path / "model", table[["größe", "a"]]
    model = KernelRidge(kernel="matern32(ard)").fit(X, table["y"])
    model.save(path)
    assert_array_equal(predictions(shell("predict", path, csv)), model.predict(X))
    assert "rmse" in shell("score", path, csv)


def test_python_code_is_not_saved(data, tmp_path):
    model = KernelRidge(kernel=Kernel(lambda X, Y: X @ Y.T)).fit(*data[:2])
    with pytest.raises(ValueError, match="pickle"):
        model.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_missing_and_damaged_files(data, tmp_path):
    path, model = tmp_path / "model", KernelRidge().fit(*data[:2])
    with pytest.raises(OSError, match="No such file"):
        mercer.load(path)
    with pytest.raises(OSError, match="No such file"):
        model.save(tmp_path / "missing" / "model")
    model.save(path)
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="model"):
        mercer.load(path)


@pytest.mark.skipif("MERCER_DATA" not in os.environ, reason="MERCER_DATA is not set")
def test_kin40k_agrees_with_scikit_learn(shell, tmp_path):
    table = pd.read_csv(Path(os.environ["MERCER_DATA"], "regression/kin40k.csv.gz"), nrows=14_000)
    X, y = table.drop(columns="y"), table["y"]
    ours, expected = (
        estimator(0.01, kernel="rbf", gamma=0.125).fit(X[:10_000], y[:10_000]).predict(X[10_000:])
        for estimator in (KernelRidge, kernel_ridge.KernelRidge)
    )
    assert_allclose(ours, expected, atol=1e-8, rtol=0)

    train, test, path = tmp_path / "train.csv", tmp_path / "test.csv", tmp_path / "model"
    table[:10_000].to_csv(train, index=False)
    table[10_000:].to_csv(test, index=False)
    settings = ["--model", "krr", "-k", "rbf(gamma=0.125)", "--lambda", 0.01, "--no-intercept"]
    shell("fit", train, *settings, "-o", path)
    assert_allclose(predictions(shell("predict", path, test)), expected, atol=1e-8, rtol=0)
