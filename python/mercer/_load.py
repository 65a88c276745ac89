"""Model files as estimators."""

import os

from mercer._auto import AutoKernelRegressor
from mercer._auto_classifier import AutoKernelClassifier
from mercer._bayes import BayesianLinearRegression
from mercer._binding import Context, encode_path, lib
from mercer._estimator import Estimator
from mercer._features import KernelFeatures
from mercer._gp import GaussianProcessRegressor
from mercer._kernel_pca import KernelPCA
from mercer._kernel_ridge import KernelRidge
from mercer._linear import LinearRegression, Ridge
from mercer._model import Model
from mercer._repair import KernelRepair
from mercer._svm import ESTIMATOR_OF_TYPE

_ESTIMATOR_OF: dict[str, type[Estimator]] = {
    "features": KernelFeatures,
    "gp": GaussianProcessRegressor,
    "krr": KernelRidge,
    "ols": LinearRegression,
    "ridge": Ridge,
    "bayes": BayesianLinearRegression,
    "repair": KernelRepair,
}


def load(path: str | os.PathLike[str]) -> Estimator:
    """The fitted estimator in a file written by `save`, by `mercer fit` or from C."""
    model = Model(Context(), lib.mercer_model_load, encode_path(path))
    report = model.report()
    if report.get("probability") and report.get("searched", "").startswith("C"):
        return AutoKernelClassifier._from_model(model)
    if report["model"] == "svm":
        return ESTIMATOR_OF_TYPE[report["type"]]._from_model(model)
    if report.get("method") == "pca":
        return KernelPCA._from_model(model)
    kind = AutoKernelRegressor if "automatic" in report else _ESTIMATOR_OF[report["model"]]
    return kind._from_model(model)
