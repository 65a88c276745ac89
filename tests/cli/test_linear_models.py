import json
import os
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

# The basis's degree, and the digits of each weight that must agree with NIST's certified ones.
NIST = {
    "Norris": (1, 12),
    "Pontius": (2, 11),
    "NoInt1": (1, 14),
    "NoInt2": (1, 14),
    "Longley": (1, 12),
    "Wampler1": (5, 12),
    "Wampler2": (5, 12),
    "Wampler3": (5, 12),
    "Wampler4": (5, 10),
    "Wampler5": (5, 10),
    "Filip": (10, 10),
}


def fit(mercer, *options):
    return json.loads(mercer.run("fit", "train.csv", "-o", "m", "--json", *options).stdout)


def column(report, name="weight"):
    return np.array([row[name] for row in report["weights"]])


@pytest.mark.parametrize("name", NIST)
def test_certified_values(mercer, name):
    if "MERCER_DATA" not in os.environ:
        pytest.skip("MERCER_DATA is not set")
    path = Path(os.environ["MERCER_DATA"], "nist", f"{name}.dat")
    certified = np.array(re.findall(r"^ +B\d+ +(\S+) +(\S+)", path.read_text(), re.M), dtype=float)
    mercer.save("train.csv", np.roll(np.loadtxt(path, skiprows=60), -1, axis=1))
    (degree, digits), through_origin = NIST[name], name.startswith("NoInt")
    options = ["--basis", f"poly:{degree}", *["--no-intercept"] * through_origin]
    report = fit(mercer, "--model", "ols", *options)
    np.testing.assert_allclose(column(report)[through_origin:], certified[:, 0], 10.0**-digits)
    errors = column(report, "std_error")[through_origin:]
    np.testing.assert_allclose(errors, certified[:, 1], 1e-7, 1e-9 * (not certified[:, 1].any()))


def test_an_exact_polynomial(mercer):
    x = np.arange(21.0)
    mercer.save("train.csv", np.column_stack([x, np.polyval(np.ones(6), x)]), "t,y")
    report = fit(mercer, "--model", "ols", "--basis", "poly:5")
    np.testing.assert_allclose(column(report), 1, 1e-14)
    assert list(column(report, "feature")) == ["(intercept)", "t", "t^2", "t^3", "t^4", "t^5"]
    assert re.search(r"^ +1 .* t\^5$", mercer.run("show", "m").stdout, re.M)


def test_error_bars_and_their_scores(mercer, table):
    freedom = fit(mercer, "--model", "ols")["degrees_of_freedom"]
    arguments = "predict", "m", "train.csv", "--std", "--interval", "0.95"
    assert mercer.run(*arguments).stdout.startswith("prediction,std_f,std_y,lower,upper\n")
    mean, std_f, std_y, lower, upper = mercer.numbers(*arguments).T
    y, belief = table[:, 3], stats.t(36, mean, std_y)
    assert freedom == 36
    np.testing.assert_allclose(std_y**2 - std_f**2, np.sum((y - mean) ** 2) / 36)
    np.testing.assert_allclose([lower, upper], belief.interval(0.95))
    scores = json.loads(mercer.run("score", "m", "train.csv", "--json").stdout)
    assert scores["nll"] == pytest.approx(-belief.logpdf(y).mean())
    assert scores["coverage95"] == np.mean((lower <= y) & (y <= upper))


def test_worked_values(mercer):
    mercer.save("train.csv", [[1, 1], [2, 2], [3, 2]], "x,y")
    mercer.save("new.csv", [4], "x")
    for basis in ("poly:2", "linear + poly(degree=2, coef0=0)"):
        report = fit(mercer, "--model", "ridge", "--lambda", 1, "--basis", basis, "--no-intercept")
        np.testing.assert_allclose(column(report), [0, 13 / 21, 1 / 21], 1e-14)
    prior = "--prior-cov", "[[2, 1], [1, 2]]", "--noise", 1, "--no-intercept"
    fit(mercer, "--model", "bayes", "--basis", "poly:2", *prior)
    mean, std_f, _ = mercer.numbers("predict", "m", "new.csv", "--std")[0]
    np.testing.assert_allclose([mean, std_f**2], [3.131428571, 4.388571429], 1e-9)


@pytest.mark.parametrize(("model", "flag"), [("ridge", "--lambda"), ("bayes", "--noise")])
def test_automatic_fits_do_not_depend_on_units(mercer, table, model, flag):
    expected = fit(mercer, "--model", model)
    units = np.array([1e-6, 1, 1e7])
    mercer.save("train.csv", table * [*units, 1] + [0, 1000, 0, 0], "a,b,c,y")
    report = fit(mercer, "--model", model, flag, "auto")
    np.testing.assert_allclose(column(report)[1:] * units, column(expected)[1:], 1e-4)
    again = fit(
        mercer, "--model", "ridge", "--lambda", report["lambda"], "--scale", report["scale"]
    )
    np.testing.assert_allclose(column(again), column(report), 1e-9)


def test_an_approximate_basis_says_so(mercer, table):
    report = fit(mercer, "--model", "ridge", "--basis", "rbf(l=2)", "--lambda", 0.1)
    assert "approximate" in report["notes"][0]
    predictions = mercer.numbers("predict", "m", "train.csv")
    fit(mercer, "--model", "krr", "-k", "rbf(l=2)", "--lambda", 0.1)
    np.testing.assert_allclose(predictions, mercer.numbers("predict", "m", "train.csv"), atol=1e-7)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--model", "ols", "--lambda", "1"], "has no option --lambda"),
        (["--model", "ridge", "-k", "rbf"], "has no option --kernel"),
        (["--model", "krr", "--basis", "poly:2"], "has no option --basis"),
        (["--model", "ols", "--basis", "poly:1.5"], "needs a whole D"),
        (["--model", "ols", "--basis", "poly:900", "--memory", "1G"], "features"),
        (["--model", "bayes", "--noise", "0"], "noise is 0"),
        (["--model", "bayes", "--prior-cov", "[[1, 2]]"], "must be a square matrix"),
        (["--model", "bayes", "--prior-cov", "[[1]]"], "must be 3 x 3"),
        (["--model", "bayes", "--prior-cov", "[[1,2,0],[2,1,0],[0,0,1]]"], "semi-definite"),
    ],
)
def test_refusals(mercer, table, options, words):
    assert words in mercer.error("fit", "train.csv", "-o", "m", *options)
