"""Gaussian processes from the shell, against scikit-learn."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

FIXED = ["--model", "gp", "-k", "1 * rbf(l=1)", "--no-intercept", "-o", "m"]


def columns(mercer, *arguments):
    lines = mercer.run(*arguments).stdout.splitlines()
    values = np.loadtxt(lines[1:], delimiter=",", ndmin=2)
    return dict(zip(lines[0].split(","), values.T, strict=True))


def test_a_noise_column_adds_to_the_noise_and_weights_divide_it(mercer, table):
    own, weights = np.linspace(0, 0.2, 40), np.arange(40) % 3 + 1.0
    mercer.save("n.csv", np.column_stack([weights, table, own]), "w,a,b,c,y,v")
    mercer.run("fit", "n.csv", *FIXED, "--noise=0.1", "--noise-column=v", "--weight=w")
    peer = GaussianProcessRegressor(RBF(), alpha=(0.1 + own) / weights, optimizer=None)
    mean, std = peer.fit(table[:, :3], table[:, 3]).predict(table[:, :3], return_std=True)
    found = columns(mercer, "predict", "m", "train.csv", "--std")
    assert_allclose(found["prediction"], mean, atol=1e-11)
    assert_allclose(found["std_f"], std, atol=1e-11)
    assert_allclose(found["std_y"] ** 2, std**2 + 0.1 + np.average(own, weights=weights))
    report = json.loads(mercer.run("show", "m", "--json").stdout)
    assert report["log_evidence"] == pytest.approx(peer.log_marginal_likelihood_value_, abs=1e-9)


@pytest.mark.parametrize("unit", [1, 3600])
def test_tuning_needs_no_units(mercer, unit):
    mercer.save("t.csv", np.column_stack([unit * np.arange(15), np.sin(np.arange(15) / 2)]), "x,y")
    mercer.save("new.csv", [3.5 * unit], "x")
    mercer.run("fit", "t.csv", "--model", "gp", "-o", "m")
    assert mercer.numbers("predict", "m", "new.csv")[0, 0] == pytest.approx(np.sin(1.75), abs=2e-3)


def test_show_names_a_column_that_does_nothing(mercer):
    random = np.random.default_rng(1)
    x = random.normal(size=(150, 2))
    y = np.sin(2 * x[:, 0]) + 0.01 * random.normal(size=150)
    mercer.save("t.csv", np.column_stack([x, y]), "speed,colour,y")
    mercer.run("fit", "t.csv", "--model", "gp", "-o", "m")
    report = json.loads(mercer.run("show", "m", "--json").stdout)
    assert report["relevance"]["speed"] > 100 * report["relevance"]["colour"]
    assert report["noise"] == pytest.approx(1e-4, rel=0.5)


def test_targets_on_different_scales_get_their_own_error_bars(mercer):
    random = np.random.default_rng(2)
    x = random.uniform(0, 6, 2200)
    y = np.column_stack([np.sin(x), 1e6 * np.cos(x)]) + random.normal(size=(2200, 2)) * [0.1, 2e5]
    mercer.save("t.csv", np.column_stack([x, y])[:200], "x,small,large")
    mercer.save("new.csv", np.column_stack([x, y])[200:], "x,small,large")
    mercer.run("fit", "t.csv", "-y", "small,large", "--model", "gp", "-o", "m")
    found = columns(mercer, "predict", "m", "new.csv", "--interval", "0.95")
    for name, target in zip(["small", "large"], y[200:].T, strict=True):
        inside = (found[f"lower_{name}"] < target) & (target < found[f"upper_{name}"])
        assert 0.9 < inside.mean() < 0.99


def test_components_and_gradients(mercer, table):
    kernel = "wave: rbf[a](l=1) + matern52[b, c](l=1)"
    mercer.run("fit", "train.csv", "--model", "gp", "-k", kernel, "--noise", "0.1", "-o", "m")
    found = columns(mercer, "predict", "m", "train.csv", "--std", "--gradient", "--components")
    parts = [found[f"component_{name}"] for name in ("wave", "term_1", "mean")]
    assert_allclose(sum(parts), found["prediction"], atol=1e-12)
    assert (found["std_component_wave"] > 0).all()
    mercer.save("moved.csv", table + np.array([0, 1e-6, 0, 0]), "a,b,c,y")
    moved = columns(mercer, "predict", "m", "moved.csv", "--std")
    slope = (moved["prediction"] - found["prediction"]) / 1e-6
    assert_allclose(found["gradient_b"], slope, atol=1e-4)
    slope = (moved["std_f"] ** 2 - found["std_f"] ** 2) / 1e-6
    assert_allclose(found["variance_gradient_b"], slope, atol=1e-4)


def test_draws_follow_the_posterior_or_the_prior_and_the_seed(mercer, table):
    mercer.run("fit", "train.csv", *FIXED, "--noise", "0.01")
    right = columns(mercer, "predict", "m", "train.csv", "--std")
    draws = np.array(list(columns(mercer, "sample", "m", "train.csv", "--count=900").values()))
    assert_allclose(draws.mean(axis=0), right["prediction"], atol=0.02)
    assert_allclose(draws.std(axis=0), right["std_f"], rtol=0.12)
    prior = columns(mercer, "sample", "m", "train.csv", "--count=900", "--prior")
    assert_allclose(np.std(list(prior.values()), axis=0), 1, rtol=0.12)
    same, other = (columns(mercer, "sample", "m", "train.csv", "--seed", k) for k in (0, 1))
    assert_allclose(same["sample_0"], draws[0], atol=1e-13)
    assert not np.allclose(other["sample_0"], draws[0])


def test_what_only_a_gaussian_process_has_is_refused_elsewhere(mercer, table):
    mercer.run("fit", "train.csv", "--model", "krr", "-o", "m")
    assert "needs a Gaussian process" in mercer.error("sample", "m", "train.csv")
    assert "needs a Gaussian process" in mercer.error("predict", "m", "train.csv", "--components")
    assert "gradient_c" in columns(mercer, "predict", "m", "train.csv", "--gradient")
    assert "no option --noise-column" in mercer.error(
        "fit", "train.csv", "--model=krr", "--noise-column=a", "-o", "m"
    )
    assert "must be finite and not negative" in mercer.error(
        "fit", "train.csv", "--model=gp", "--noise-column=a", "-o", "m"
    )
