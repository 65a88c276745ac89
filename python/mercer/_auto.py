"""The automatic fit."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_array

from mercer._arrays import Array, Table, as_floats
from mercer._binding import Pointer, ffi, lib
from mercer._estimator import group_labels, row_weights, seed_from, target_names
from mercer._gp_posterior import GaussianProcess
from mercer._kernel import Kernel
from mercer._model import Dataset, Model

_SCALINGS = {
    "auto": lib.MERCER_SCALE_AUTO,
    "standard": lib.MERCER_SCALE_STANDARD,
    "none": lib.MERCER_SCALE_NONE,
}


def scaling_named(scale: str) -> int:
    if scale not in _SCALINGS:
        raise ValueError(f"scale is {scale!r}, but must be one of {', '.join(_SCALINGS)}")
    return int(_SCALINGS[scale])


class AutoKernelRegressor(MultiOutputMixin, RegressorMixin, GaussianProcess):  # type: ignore[misc]
    """A Gaussian process that needs no preparation or tuning: the same fit as `mercer fit`.

    X may hold text, categories and missing values. `report_` says what was chosen and how well it
    validated. Intervals, gradients and draws are as in GaussianProcessRegressor.

    Parameters
    ----------
    kernel : str or Kernel, default=None
        None lets the evidence choose. A bare "rbf" or Matern name fixes only the smoothness, and
        any other expression is tuned as it is written.
    noise : float or "auto", default="auto"
        The variance of a measurement of weight 1. If it is given, error bars are not calibrated.
    scale : {"auto", "standard", "none"}, default="auto"
        Only "auto" transforms columns.
    tuning_rows : int, default=None
        The most rows to tune on: by default 1500 to 5000. The fit itself uses all.
    random_state : int, RandomState or None, default=0
        Chooses the rows that are sampled for tuning and validation.
    device : str, default="cpu"
    n_jobs : int, default=None
        The number of threads. None uses every core.
    verbose : bool, default=False
        Whether to show progress on standard error.

    Attributes
    ----------
    kernel_, noise_, report_
        See each property.
    n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    def __init__(
        self,
        kernel: str | Kernel | None = None,
        *,
        noise: float | str = "auto",
        scale: str = "auto",
        tuning_rows: int | None = None,
        random_state: Any = 0,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.kernel = kernel
        self.noise = noise
        self.scale = scale
        self.tuning_rows = tuning_rows
        self.random_state = random_state
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Table, y: Table, sample_weight: Table = None, groups: Table = None
    ) -> AutoKernelRegressor:
        """Fits to X (n, d) and y (n,) or (n, t). Validation holds each of `groups` out whole."""
        self.__dict__.pop("_model", None)
        context, options, y_names = self._context(), self._options(), target_names(y)
        context.set_seed(seed_from(self.random_state))
        table, y = self._mixed_table(X, reset=True), _targets(y)
        weights, groups = row_weights(sample_weight, len(y)), group_labels(groups, len(y))
        data = Dataset(table.x, y, weights, self._column_names(), y_names, groups)
        data.pointer.levels = table.levels
        kernel = Kernel(self.kernel) if isinstance(self.kernel, str) else self.kernel
        pointer = ffi.NULL if kernel is None else kernel._pointer
        self._adopt(Model(context, lib.mercer_auto_fit, pointer, data.pointer, options))
        return self

    def predict(self, X: Table, return_std: bool = False, *, include_noise: bool = True) -> Any:  # type: ignore[override]
        """The mean at X, and if asked for the deviation of a new measurement or of the function."""
        model, X, context = self._fitted(), self._new_data(X), self._context()
        if not return_std:
            return self._like_y(model.predict(context, X))
        mean, std = model.error_bars(context, X, "mean", "std_y" if include_noise else "std_f")
        return self._like_y(mean), self._like_y(std)

    @property
    def kernel_(self) -> Kernel:
        """The fitted kernel, on the columns as they are encoded and transformed."""
        return Kernel(self.report_["kernel"])

    @property
    def noise_(self) -> float:
        """The noise variance that goes with `kernel_`."""
        return float(self.report_["noise"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return {"scale": model.report()["scale"]}

    def _prior_kernel(self) -> Any:
        """There is none before a fit, so this raises NotFittedError."""
        return self.kernel_

    def _options(self) -> Pointer:
        if not (self.kernel is None or isinstance(self.kernel, str | Kernel)):
            raise ValueError(f"kernel is {self.kernel!r}, but must be an expression or None")
        if not (self.noise == "auto" or isinstance(self.noise, Real)):
            raise ValueError(f"noise is {self.noise!r}, but must be a variance or 'auto'")
        options = ffi.new("mercer_auto_options *")
        lib.mercer_auto_options_init(options, ffi.sizeof(options[0]))
        options.noise = np.nan if self.noise == "auto" else self.noise
        options.tuning_rows = np.nan if self.tuning_rows is None else self.tuning_rows
        options.scale = scaling_named(self.scale)
        return options


def _targets(y: Table) -> Array:
    if y is None:
        raise ValueError("a regressor requires y to be passed, but the target y is None")
    return as_floats(check_array(y, ensure_2d=False, dtype=None, input_name="y"), "y")
