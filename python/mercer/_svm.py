"""Support vector machines, with scikit-learn's parameters and attributes."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import compute_class_weight
from sklearn.utils.metaestimators import available_if

from mercer._arrays import Array, Table, as_floats, is_sparse, view
from mercer._binding import lib
from mercer._estimator import seed_from
from mercer._labels import Labels, loaded_classes, vector
from mercer._machine import Machine
from mercer._model import Model


def _has_probabilities(estimator: Classifier) -> bool:
    if estimator.probability == "deprecated" or not estimator.probability:
        raise AttributeError("predict_proba is not available when probability=False")
    return True


class Classifier(ClassifierMixin, Machine):  # type: ignore[misc]
    """One machine for each pair of classes."""

    probability: bool | str
    class_weight: dict[Any, float] | str | None
    decision_function_shape: str
    break_ties: bool
    random_state: Any

    def fit(self, X: Table, y: Table, sample_weight: Table = None) -> Classifier:
        """Fits to X (n, d), dense or sparse, or to a precomputed Gram matrix (n, n)."""
        if self.decision_function_shape not in ("ovr", "ovo"):
            raise ValueError("decision_function_shape must be 'ovr' or 'ovo'")
        y = vector(y)
        context, options = self._context(), self._options()
        labels = Labels(y, options)
        classes, numbers = labels.classes, labels.numbers
        X, targets = self._training_data(X, labels.targets)

        weights = np.ones(len(classes))
        if self.class_weight is not None:
            weights = compute_class_weight(self.class_weight, classes=classes, y=y)
            factors = view(table := np.column_stack([numbers, weights]))
            options.class_weights, self._class_weights = factors[0], table
        if hasattr(self, "predict_proba"):
            options.probability = True
            context.set_seed(seed_from(self.random_state))
        self._solve(context, X, targets, sample_weight, options)
        kept = labels.fitted(self._model)
        self.classes_, self.class_weight_ = classes[kept], weights[kept]
        self._labels = numbers[kept]
        return self

    def predict(self, X: Table) -> Array:
        """The class with most votes or, with `probability`, the likeliest."""
        self._fitted()
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and not self._is_calibrated() and len(self.classes_) > 2:
            places = self.decision_function(X).argmax(axis=1)
        else:
            labels = self._evaluate(lib.mercer_model_predict, X, 1)[:, 0]
            order = self._labels.argsort()  # a LIBSVM model has them in any order
            places = order[self._labels.searchsorted(labels, sorter=order)]
        return np.asarray(self.classes_[places])

    def decision_function(self, X: Table) -> Array:
        """(m,) for two classes; otherwise a score for each class, or with "ovo" for each pair."""
        pairs = len(self.intercept_)
        if pairs > 1 and self.decision_function_shape == "ovr":
            return self._evaluate(lib.mercer_svm_class_scores, X, len(self.classes_))
        decisions = self._evaluate(lib.mercer_svm_decide, X, pairs)
        return -decisions if pairs > 1 else decisions[:, 0]

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Table) -> Array:
        """The probability of each class."""
        if not self.probA_.size:
            raise NotFittedError(
                "predict_proba is not available when fitted with probability=False"
            )
        return self._evaluate(lib.mercer_svm_probabilities, X, len(self.classes_))

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_log_proba(self, X: Table) -> Array:
        return np.asarray(np.log(self.predict_proba(X)))

    @property
    def n_support_(self) -> Array:
        """The number of support vectors in each class."""
        return np.array(self._fitted().array("support_counts")[0], np.int32)

    @property
    def n_iter_(self) -> Array:
        """Each machine's pair steps."""
        return self._fitted().array("machines")[:, 2].astype(np.int64)

    @property
    def probA_(self) -> Array:
        return -self._sigmoids()[0, :]

    @property
    def probB_(self) -> Array:
        return self._sigmoids()[1, :]

    def _sigmoids(self) -> Array:
        return self._model.array("sigmoids") if self._is_calibrated() else np.empty((2, 0))

    def _is_calibrated(self) -> bool:
        return bool(self.report_["probability"])

    @classmethod
    def _from_model(cls, model: Model) -> Classifier:
        estimator: Classifier = super()._from_model(model)
        estimator._labels, estimator.classes_ = model.array("classes")[0], loaded_classes(model)
        return estimator


class Regressor(RegressorMixin, Machine):  # type: ignore[misc]
    """A machine for one numeric target."""

    def fit(self, X: Table, y: Table, sample_weight: Table = None) -> Regressor:
        """Fits to X (n, d), dense or sparse, or to a precomputed Gram matrix (n, n)."""
        X, y = self._training_data(X, vector(y))
        self._solve(self._context(), X, as_floats(y, "y"), sample_weight, self._options())
        return self

    def predict(self, X: Table) -> Array:
        return self._evaluate(lib.mercer_model_predict, X, 1)[:, 0]


class SVC(Classifier):
    """Support vector classification: a drop-in for scikit-learn's.

    `kernel` may also be a Mercer expression or a `Kernel`.
    """

    _TYPE = lib.MERCER_C_SVC

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        max_iter: int = -1,
        probability: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self._store(locals())


class NuSVC(Classifier):
    """Classification with a share nu of support vectors: a drop-in for scikit-learn's.

    `kernel` may also be a Mercer expression or a `Kernel`.
    """

    _TYPE = lib.MERCER_NU_SVC

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        max_iter: int = -1,
        probability: bool = False,
        class_weight: dict[Any, float] | str | None = None,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self._store(locals())


class SVR(Regressor):
    """Support vector regression: a drop-in for scikit-learn's.

    `kernel` may also be a Mercer expression or a `Kernel`.
    """

    _TYPE = lib.MERCER_EPSILON_SVR

    def __init__(
        self,
        *,
        C: float = 1.0,
        epsilon: float = 0.1,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        max_iter: int = -1,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self._store(locals())


class NuSVR(Regressor):
    """Regression with a share nu of support vectors: a drop-in for scikit-learn's.

    `kernel` may also be a Mercer expression or a `Kernel`.
    """

    _TYPE = lib.MERCER_NU_SVR

    def __init__(
        self,
        *,
        C: float = 1.0,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        max_iter: int = -1,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self._store(locals())


class OneClassSVM(OutlierMixin, Machine):  # type: ignore[misc]
    """Outlier detection: a drop-in for scikit-learn's.

    `kernel` may also be a Mercer expression or a `Kernel`.
    """

    _TYPE = lib.MERCER_ONE_CLASS

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: Any = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        shrinking: bool = True,
        cache_size: float = 200,
        max_iter: int = -1,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self._store(locals())

    def fit(self, X: Table, y: Table = None, sample_weight: Table = None) -> OneClassSVM:
        """Finds a region that holds all but a share nu of the rows of X."""
        X = self._training_rows(X)
        self._solve(
            self._context(),
            X,
            np.zeros(X.shape[0] if is_sparse(X) else len(X)),
            sample_weight,
            self._options(),
        )
        return self

    def predict(self, X: Table) -> Array:
        """1 inside the region and -1 outside."""
        return self._evaluate(lib.mercer_model_predict, X, 1)[:, 0].astype(np.intp)

    def decision_function(self, X: Table) -> Array:
        """Positive inside the region."""
        return self._evaluate(lib.mercer_svm_decide, X, 1)[:, 0]

    def score_samples(self, X: Table) -> Array:
        return self.decision_function(X) + self.offset_

    @property
    def offset_(self) -> Array:
        return -self.intercept_


ESTIMATOR_OF_TYPE: dict[str, type[Machine]] = {
    "c-svc": SVC,
    "nu-svc": NuSVC,
    "one-class": OneClassSVM,
    "epsilon-svr": SVR,
    "nu-svr": NuSVR,
}
