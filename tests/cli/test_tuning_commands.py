"""Tuned Gaussian processes predict the same in any units."""

import json
import os
from pathlib import Path

import numpy as np
import pytest


def predictions(mercer, x, y, new, *settings):
    mercer.save("train.csv", np.c_[x, y], "t,y")
    mercer.save("new.csv", np.c_[new], "t")
    mercer.run("fit", "train.csv", "--model", "gp", "-o", "m", *settings)
    return mercer.numbers("predict", "m", "new.csv")[:, 0]


@pytest.mark.parametrize("unit", [1, 3600])
def test_a_sine_is_interpolated(mercer, unit):
    steps = np.arange(15)
    found = predictions(mercer, unit * steps, np.sin(steps / 2), [3.5 * unit])
    assert found == pytest.approx(np.sin(1.75), abs=1e-3)


@pytest.mark.skipif("MERCER_DATA" not in os.environ, reason="MERCER_DATA is not set")
def test_mauna_loa_forecasts_need_no_starting_values(mercer):
    path = Path(os.environ["MERCER_DATA"], "regression/mauna_loa_co2.csv")
    year, ppm = np.loadtxt(path, delimiter=",", skiprows=1).T
    kernel = "trend: rbf + season: rbf * periodic + rq"
    years, days, seconds = (
        predictions(mercer, time[:-120], ppm[:-120], time[-120:], "-k", kernel)
        for time in (year, (year - 1958) * 365.25, (year - 1970) * 365.25 * 86_400)
    )
    # The level rises by 25 ppm over these ten years, and swings by 6 within each.
    assert np.sqrt(np.mean((years - ppm[-120:]) ** 2)) < 2.5
    assert np.std(np.diff(years - ppm[-120:])) < 0.5
    np.testing.assert_allclose([days, seconds], [years, years], atol=0.01)


@pytest.mark.parametrize("scale", ["auto", "standard"])
def test_rounded_copies_do_not_hide_the_noise(mercer, table, scale):
    table[:, 3] = table[:, 0] + np.random.default_rng(1).normal(0, 0.3, len(table))
    mercer.save("twice.csv", np.r_[table, table.astype("f4")])
    done = mercer.run("fit", "twice.csv", "--model", "gp", "--scale", scale, "-o", "m", "--json")
    assert 0.03 < json.loads(done.stdout)["noise"] < 0.3
