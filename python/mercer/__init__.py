"""Fast, accurate kernel methods with a scikit-learn interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from mercer._binding import VERSION as __version__
from mercer._check import KernelCheck, check_kernel
from mercer._kernel import Kernel
from mercer._model import MercerWarning

if TYPE_CHECKING:
    from mercer._approximations import Nystroem, RBFSampler
    from mercer._auto import AutoKernelRegressor
    from mercer._auto_classifier import AutoKernelClassifier
    from mercer._bayes import BayesianLinearRegression, BayesianRidge
    from mercer._features import (
        GaussianGridFeatures,
        GaussianTaylorFeatures,
        KernelFeatures,
        PolynomialKernelFeatures,
        feature_dimension,
    )
    from mercer._gp import GaussianProcessRegressor
    from mercer._kernel_pca import KernelPCA, gram_features
    from mercer._kernel_ridge import KernelRidge
    from mercer._kernel_ridge_cv import KernelRidgeCV
    from mercer._linear import LinearRegression, Ridge
    from mercer._load import load
    from mercer._repair import KernelRepair
    from mercer._svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM

__all__ = [
    "SVC",
    "SVR",
    "AutoKernelClassifier",
    "AutoKernelRegressor",
    "BayesianLinearRegression",
    "BayesianRidge",
    "GaussianGridFeatures",
    "GaussianProcessRegressor",
    "GaussianTaylorFeatures",
    "Kernel",
    "KernelCheck",
    "KernelFeatures",
    "KernelPCA",
    "KernelRepair",
    "KernelRidge",
    "KernelRidgeCV",
    "LinearRegression",
    "MercerWarning",
    "NuSVC",
    "NuSVR",
    "Nystroem",
    "OneClassSVM",
    "PolynomialKernelFeatures",
    "RBFSampler",
    "Ridge",
    "__version__",
    "check_kernel",
    "feature_dimension",
    "gram_features",
    "load",
]

# These import scikit-learn, which takes a second, so they wait until they are asked for.
_MODULE_OF = {
    "AutoKernelClassifier": "_auto_classifier",
    "AutoKernelRegressor": "_auto",
    "GaussianGridFeatures": "_features",
    "GaussianTaylorFeatures": "_features",
    "KernelFeatures": "_features",
    "PolynomialKernelFeatures": "_features",
    "feature_dimension": "_features",
    "KernelPCA": "_kernel_pca",
    "gram_features": "_kernel_pca",
    "KernelRepair": "_repair",
    "Nystroem": "_approximations",
    "RBFSampler": "_approximations",
    "GaussianProcessRegressor": "_gp",
    "KernelRidge": "_kernel_ridge",
    "KernelRidgeCV": "_kernel_ridge_cv",
    "LinearRegression": "_linear",
    "Ridge": "_linear",
    "BayesianLinearRegression": "_bayes",
    "BayesianRidge": "_bayes",
    "load": "_load",
    "NuSVC": "_svm",
    "NuSVR": "_svm",
    "OneClassSVM": "_svm",
    "SVC": "_svm",
    "SVR": "_svm",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module 'mercer' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"mercer.{_MODULE_OF[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
