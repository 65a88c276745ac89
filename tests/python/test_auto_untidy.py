"""The automatic fit on small tables with gaps, slips and sweeps."""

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
