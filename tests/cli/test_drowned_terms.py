"""Kernel ridge with a slope on Unix times beside a stationary term."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

FIT = ["fit", "train.csv", "--model", "krr", "-o", "m"]


def save_series(mercer, name, places, step):
    y = 0.05 * places + np.sin(places / 3)
    mercer.save(name, np.c_[1.7e9 + step * places, y], "t,y")
    return y


@pytest.mark.parametrize(
    ("step", "kernel", "word"),
    [
        (86400, "linear + rbf", "standardised"),
        (1, "linear + rbf", "centred"),
        (1, "linear + rbf(l=8)", "centred"),
    ],
)
def test_the_wave_survives(mercer, step, kernel, word):
    save_series(mercer, "train.csv", np.arange(70), step)
    notes = mercer.run(*FIT, "-k", kernel).stderr
    assert word in notes
    assert "lost in rounding" not in notes
    y = save_series(mercer, "new.csv", np.arange(69) + 0.5, step)
    assert_allclose(mercer.numbers("predict", "m", "new.csv")[:, 0], y, atol=1e-3)


@pytest.mark.parametrize(
    "flags",
    [
        ["-k", "linear + rbf(l=700000)"],
        ["-k", "linear + rbf", "--no-intercept"],
        ["-k", "linear + rbf", "--scale", "none"],
        ["-k", "linear + rbf", "--lambda", "1e6"],
        ["-k", "linear * rbf + rbf"],
    ],
)
def test_a_term_that_cannot_be_saved_is_reported(mercer, flags):
    save_series(mercer, "train.csv", np.arange(70), 86400)
    assert "lost in rounding" in mercer.run(*FIT, *flags).stderr


def test_ordinary_columns_are_left_alone(mercer, table):
    assert "kernel sees" not in mercer.run(*FIT, "-k", "linear + rbf").stderr
