"""The automatic fit on small tables with gaps, slips and sweeps."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from mercer import AutoKernelRegressor, MercerWarning


@pytest.mark.parametrize("rows", [7, 13])
def test_a_short_sweep_over_decades_is_fitted_on_a_log_scale(rng, rows):
    decades = np.linspace(0, 6, rows)
    between = (decades[2:] + decades[1:-1]) / 2
    model = AutoKernelRegressor().fit(10 ** decades[:, None], decades + rng.normal(0, 0.01, rows))
    assert_allclose(model.predict(10 ** between[:, None]), between, atol=0.3)


@pytest.mark.parametrize("scale", ["auto", "standard"])
@pytest.mark.parametrize("rows", [30, 120])
def test_error_bars_allow_for_a_guessed_value(rng, rows, scale):
    table = pd.DataFrame({"x": rng.uniform(0, 6, rows), "idle": rng.normal(size=rows)})
    table["side"] = np.resize(["left", "right"], rows)
    wave = np.sin(table["x"])
    y = wave + 4 * (table["side"] == "left") + rng.normal(0, 0.02, rows)
    model = AutoKernelRegressor(scale=scale).fit(table, y)
    new = pd.DataFrame(
        [[np.nan, 0, "left"], [2, np.nan, "left"], [2, 0, "middle"], [2, 0, "left"]],
        columns=table.columns,
    )
    with pytest.warns(MercerWarning, match="filled in"):
        mean, std = model.predict(new, return_std=True)
    assert_allclose(std[0], np.sqrt(np.mean((wave + 4 - mean[0]) ** 2)), rtol=0.15)
    assert std[1] < 1.5 * std[3] < 0.1
    assert 1.8 < std[2] < 4


def test_a_wild_target_is_pointed_out(rng):
    x = rng.uniform(0, 6, (40, 1))
    y = np.sin(x[:, 0])
    assert AutoKernelRegressor().fit(x, y).report_["notes"] == []
    y[5] = -999
    with pytest.warns(MercerWarning, match="fitted as given: 1, such as -999 in"):
        AutoKernelRegressor().fit(x, y)


def test_a_row_number_does_not_hide_copies(rng):
    x = rng.uniform(0, 1, (60, 2))
    y = np.sin(4 * x[:, 0]) + x[:, 1] + rng.normal(0, 0.3, 60)
    numbered = np.c_[np.arange(120), np.r_[x, x]]
    with pytest.warns(MercerWarning, match="row numbers.*'x0'"):
        model = AutoKernelRegressor().fit(numbered, np.r_[y, y])
    plain = AutoKernelRegressor().fit(x, y)
    assert_allclose(model.predict(numbered[:60], True), plain.predict(x, True), rtol=1e-6)
    assert 0.2 < model.report_["validation_rmse"] < 0.45


def test_dates_in_a_file_are_times(shell, tmp_path):
    days = pd.date_range("2024-02-10", periods=30)
    table = pd.DataFrame({"day": days, "y": np.arange(30) + 0.5})
    table.to_csv(tmp_path / "days.csv", index=False)
    shell("fit", tmp_path / "days.csv", "-o", tmp_path / "model", "--model", "ols")
    times = [
        "2024-03-01",
        "2024-02-29 06:30",
        "2024-02-29T06:30:15Z",
        "1969-12-31T23:59:59.25-03:30",
        "2025-01-01 00:00:00+01:00",
    ]
    (tmp_path / "new.csv").write_text("\n".join(["day", *times]))
    found = shell("predict", tmp_path / "model", tmp_path / "new.csv").split()[1:]
    elapsed = pd.to_datetime(times, format="ISO8601", utc=True) - days[0].tz_localize("UTC")
    assert_allclose(np.array(found, float), elapsed / pd.Timedelta(days=1) + 0.5, 0, 1e-7)


@pytest.mark.parametrize("slip", ["2023-02-29", "24-3-4", "2024-03-04 noon", "2024-03-04T10:00+1"])
def test_what_is_not_quite_a_date_is_refused_by_name(slip):
    days = np.array([[f"2024-03-{day:02}"] for day in range(1, 21)])
    model = AutoKernelRegressor().fit(days, np.sin(np.arange(20) / 3))
    assert_allclose(model.predict([["2024-03-04 12:00"]]), np.sin(3.5 / 3), atol=1e-3)
    with pytest.raises(ValueError, match=re.escape(slip)):
        model.predict([["2024-03-04"], [slip]])
    with pytest.raises(ValueError, match="2024-03-04"):
        model.predict([["2024-03-04"], ["7.5"]])
