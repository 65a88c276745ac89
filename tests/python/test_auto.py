"""The automatic fit, on tables whose truth is known."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils.estimator_checks import parametrize_with_checks

import mercer
from mercer import AutoKernelRegressor, Kernel, MercerWarning


@parametrize_with_checks([AutoKernelRegressor(n_jobs=1)])
@pytest.mark.filterwarnings("ignore::mercer.MercerWarning")
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def surface(x):
    return np.sin(2 * x[:, 0]) + x[:, 1]


def noisy(rng, rows, columns=3, noise=0.1):
    x = rng.normal(size=(rows, columns))
    return x, surface(x) + noise * rng.normal(size=rows)


def rmse(a, b):
    return np.sqrt(np.mean((a - b) ** 2))


def coverage(model, x, y):
    lower, upper = model.predict_interval(x)
    return np.mean((lower <= y) & (y <= upper), axis=0)


def test_units_and_row_order_change_nothing(rng):
    x, y = noisy(rng, 500)
    x[:, 2] = np.exp(2 * x[:, 1])
    new, order = x[:50] * 0.9, rng.permutation(500)
    mean, std = AutoKernelRegressor().fit(x, y).predict(new, return_std=True)
    assert_array_equal(AutoKernelRegressor().fit(x[order], y[order]).predict(new), mean)
    factors, shifts = [1e-7, 3600, 1e9], [0, 1.7e9, 0]
    other = AutoKernelRegressor().fit(x * factors + shifts, 1e6 * y + 273)
    other_mean, other_std = other.predict(new * factors + shifts, return_std=True)
    assert_allclose((other_mean - 273) / 1e6, mean, atol=2e-3)
    assert_allclose(other_std / 1e6, std, rtol=0.02)


def test_a_target_too_small_to_square(rng):
    x, y = noisy(rng, 60)
    tiny, usual = (AutoKernelRegressor().fit(x, y * unit).predict(x) for unit in (1e-200, 1))
    assert_allclose(tiny * 1e200, usual, atol=2e-3)


def test_a_table_pasted_twice_is_the_same_table(rng):
    x, y = noisy(rng, 150, noise=0.5)
    once, twice = AutoKernelRegressor().fit(x, y), AutoKernelRegressor().fit([*x, *x], [*y, *y])
    assert_array_equal(twice.predict(x, return_std=True), once.predict(x, return_std=True))
    assert twice.report_["rows"] == 300
    assert 0.45 < twice.report_["validation_rmse"] < 0.7


def test_lengths_per_column_must_pay(rng):
    def chose_lengths(x, y):
        return "each column" in AutoKernelRegressor().fit(x, y).report_["automatic"]

    tables = rng.normal(size=(10, 40, 8))
    assert sum(chose_lengths(x, x.sum(axis=1) + rng.normal(size=40)) for x in tables) <= 1
    assert chose_lengths(*noisy(rng, 100, columns=8))


def test_a_ripple_on_a_trend_is_not_taken_for_noise(rng):
    x = np.arange(700.0)[:, None]
    y = (x[:, 0] / 100) ** 2 + np.sin(x[:, 0] / 2) + 0.05 * rng.normal(size=700)
    report = AutoKernelRegressor().fit(x, y).report_
    assert report["validation_rmse"] < 0.15


def test_a_skewed_column_is_transformed_only_if_that_helps(rng):
    x, new = (np.exp(1.5 * rng.normal(size=(rows, 2))) for rows in (300, 50))
    y = np.sin(2 * np.log(x[:, 0])) + 0.2 * x[:, 1] + 0.05 * rng.normal(size=300)
    model = AutoKernelRegressor().fit(x, y)
    assert list(model.report_["transforms"]) == ["x0"]

    # The printed transform, kernel and noise are the model.
    def seen(rows):
        names = {"asinh": np.arcsinh, "x": rows[:, 0]}
        return np.c_[eval(model.report_["transforms"]["x0"], names), rows[:, 1]]

    ridge = mercer.KernelRidge(model.noise_, kernel=model.kernel_, fit_intercept=True)
    assert_allclose(ridge.fit(seen(x), y).predict(seen(new)), model.predict(new), atol=1e-4)
    steps = 1e-3 * new * [1, 0]
    slopes = (model.predict(new + steps) - model.predict(new - steps)) / (2 * steps[:, 0])
    assert_allclose(model.predict_gradient(new)[:, 0], slopes, rtol=0.01, atol=0.01)


@pytest.mark.parametrize("wild", [-9999, 1e30])
def test_one_wild_value_ruins_nothing(rng, wild):
    (x, y), (new, _) = noisy(rng, 200), noisy(rng, 200)
    clean = AutoKernelRegressor().fit(x, y)
    x[0, 1] = wild
    usual = rmse(clean.predict(new), surface(new))
    assert rmse(AutoKernelRegressor().fit(x, y).predict(new), surface(new)) < 1.5 * usual
    with pytest.warns(MercerWarning, match="far outside the training range"):
        mean, std = clean.predict(x[:2], return_std=True)
    assert abs(mean[0] - y[0]) < 3
    assert std[0] > 5 * std[1]


@pytest.mark.filterwarnings("ignore:.*fit it alone")
def test_intervals_are_calibrated_for_each_target(rng):
    def table(rows):
        x = rng.normal(size=(rows, 2))
        errors = [
            np.sign(rng.normal(size=rows)) * rng.uniform(0.5, 1, rows),
            rng.standard_t(2, rows),
        ]
        return x, (surface(x)[:, None] + np.transpose(errors) * [0.1, 0.3]) * [1, 1000]

    model = AutoKernelRegressor().fit(*table(600))
    assert_allclose(coverage(model, *table(3000)), 0.95, atol=0.03)


@pytest.mark.parametrize("size", [1, 6])
@pytest.mark.parametrize("kernel", [Kernel("2 * rbf(l=2)"), Kernel("2 * poly")], ids=str)
def test_validation_is_that_of_refitting_without_each_group(rng, size, kernel):
    x, y = noisy(rng, 36)
    x[1], groups = x[0], np.maximum(np.arange(36), 1) // size
    model = AutoKernelRegressor(kernel, noise=0.05).fit(x, y, groups=groups if size > 1 else None)
    errors = np.empty(36)
    for group in np.unique(groups):
        out = groups == group
        ridge = mercer.KernelRidge(0.05, kernel=kernel, fit_intercept=True).fit(x[~out], y[~out])
        errors[out] = ridge.predict(x[out]) - y[out]
    assert_allclose(model.report_["validation_rmse"], rmse(errors, 0), rtol=1e-8)
    assert model.report_["calibration"] == 1
    assert "optimistic" not in model.report_["validation"]


def test_options_are_honoured(rng):
    x, y = noisy(rng, 100)
    assert AutoKernelRegressor(noise=0.3).fit(x, y).noise_ == 0.3
    report = AutoKernelRegressor("matern12").fit(x, y).report_
    assert report["automatic"].startswith("matern12, with")
    assert "optimistic" in report["validation"]
    usual = AutoKernelRegressor().fit(x, y).predict(x)
    for scale in ["standard", "none"]:
        assert rmse(AutoKernelRegressor(scale=scale).fit(x, y).predict(x), usual) < 0.02


@pytest.fixture
def frame(rng):
    town, size = rng.integers(8, size=200), rng.normal(size=200)
    table = pd.DataFrame(
        {
            "name": [f"row {i}" for i in range(200)],
            "town": pd.Series([f"town {t}" for t in town], dtype=object),
            "side": pd.array(np.where(size > 0, "left", "right"), dtype="string"),
            "grade": pd.Categorical(rng.choice([10, 20, 30], 200)),
            "open": rng.random(200) < 0.5,
            "floors": pd.array([None if i % 9 == 0 else i % 4 for i in range(200)], dtype="Int64"),
            "size": size,
        }
    )
    y = town % 3 + (table["grade"] == 20) + table["open"] + np.sin(size)
    return table, y + 0.02 * rng.normal(size=200)


def test_a_data_frame_as_it_comes(frame, shell, tmp_path):
    table, y = frame
    with pytest.warns(MercerWarning) as notes:
        model = AutoKernelRegressor().fit(table[:150], y[:150])
    assert ["'name'" in str(notes[0].message), "17 in 'floors'" in str(notes[1].message)] == [
        True
    ] * 2
    predictions = model.predict(table[150:])
    assert rmse(predictions, y[150:]) < 0.1
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(table[150:]), predictions)
    with pytest.warns(MercerWarning, match="not seen in training"):
        assert np.isfinite(model.predict(table[:3].assign(town="elsewhere"))).all()

    model.save(tmp_path / "model")
    table[150:].assign(y=predictions).drop(columns="name").to_csv(tmp_path / "new.csv", index=False)
    scores = shell("score", tmp_path / "model", tmp_path / "new.csv", "-y", "y", "--json")
    assert json.loads(scores)["rmse"] < 1e-9
    assert isinstance(mercer.load(tmp_path / "model"), AutoKernelRegressor)


def test_bad_tables(rng):
    x, y = noisy(rng, 50)
    words = x.astype(str)
    assert_array_equal(*(AutoKernelRegressor().fit(X, y).predict(x) for X in (x, words)))
    words[7, 1] = "failed"
    with pytest.raises(ValueError, match=r"'x1' must hold finite numbers, but row 7 .* 'failed'"):
        AutoKernelRegressor().fit(words, y)
    x[3, 2] = np.inf
    with pytest.raises(ValueError, match="infinity at row 3, column 2"):
        AutoKernelRegressor().fit(x, y)
    with pytest.raises(MemoryError, match="too many for the automatic fit"):
        AutoKernelRegressor().fit(np.arange(2e6)[:, None], np.zeros(2_000_000))
