"""Rows that come back from float32 or from print must not vouch for their originals."""

import numpy as np
import pytest

from mercer import AutoKernelRegressor, KernelRidgeCV

ROUNDINGS = {
    "float32": lambda a: a.astype("f4"),
    **{form: lambda a, f=form: np.char.mod(f, a).astype(float) for form in ["%g", "%.7g", "%f"]},
}


@pytest.mark.parametrize("estimator", [AutoKernelRegressor, KernelRidgeCV])
@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("targets_too", [False, True])
def test_rounded_copies_count_as_exact_ones(rng, estimator, rounding, targets_too):
    X = rng.normal(size=(40, 3))
    y = np.sin(X[:, 0]) + rng.normal(0, 0.3, 40)
    again = ROUNDINGS[rounding]
    exact = estimator().fit(np.r_[X, X], np.r_[y, y])
    near = estimator().fit(np.r_[X, again(X)], np.r_[y, again(y) if targets_too else y])
    assert near.report_["validation_rmse"] == pytest.approx(exact.report_["validation_rmse"], 0.02)
    assert near.report_["validation_rmse"] > 0.2


@pytest.mark.parametrize(
    "x",
    [
        1.7e9 + np.arange(200),
        1.7e9 + np.arange(200) / 2,
        1.7e9 + np.arange(200) % 10 + 86400 * (np.arange(200) // 10),
        1 + 1e-7 * np.arange(200),
        np.r_[1 + 1e-7 * np.arange(199), 1e12],
    ],
)
def test_close_rows_with_one_target_stay_apart(x):
    model = KernelRidgeCV().fit(x[:, None], np.arange(200) // 100)
    assert not model.report_.get("repeated_rows")
