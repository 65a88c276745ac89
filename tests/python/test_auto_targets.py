"""The automatic fit says when a target pays for sharing its kernel."""

import numpy as np
import pytest

from mercer import AutoKernelRegressor, MercerWarning


@pytest.mark.parametrize("rows", [60, 300])
def test_unrelated_targets_are_named(rng, rows):
    X = rng.uniform(size=(rows, 3))
    Y = np.c_[np.sin(6 * X[:, 0]), X[:, 1], np.sin(9 * X[:, 2])]
    with pytest.warns(MercerWarning, match="fit it alone") as caught:
        AutoKernelRegressor().fit(X, Y + rng.normal(size=Y.shape) * [0.001, 0.3, 0.05])
    said = " ".join(str(warning.message) for warning in caught)
    assert "'y[0]'" in said
    assert "'y[2]'" in said


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("rows", [20, 60, 300])
def test_like_targets_draw_no_warning(rng, rows):
    X = rng.uniform(size=(rows, 3))
    Y = np.sin(4 * X[:, :1] + 2 * X[:, 1:2] + [0, 1, 2]) + rng.normal(0, 0.1, (rows, 3))
    model = AutoKernelRegressor().fit(X, Y * [1, 100, 0.01])
    assert model.score(X, Y * [1, 100, 0.01]) > 0.8
