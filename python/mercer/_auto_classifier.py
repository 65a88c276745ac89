"""The automatic fit to classes."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin

from mercer._arrays import Array, Table, allocate, is_sparse, view
from mercer._auto import scaling_named
from mercer._binding import Pointer, ffi, lib
from mercer._estimator import Estimator, group_labels, row_weights, seed_from, target_names
from mercer._kernel import Kernel
from mercer._labels import Labels, loaded_classes
from mercer._model import Dataset, Model


class AutoKernelClassifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """A support vector classifier that needs no preparation or tuning: `mercer fit` on classes.

    X may hold text, categories and missing values, or be sparse. C and the kernel's length are
    searched by cross-validation, whose held-out decisions also calibrate the probabilities.

    Parameters
    ----------
    kernel : str or Kernel, default="rbf"
        An expression. The lengths that it leaves open are searched.
    C : float or "auto", default="auto"
    balanced : bool, default=False
        Whether to give every class the same total weight.
    scale : {"auto", "standard", "none"}, default="auto"
    random_state : int, RandomState or None, default=0
        Chooses the folds.
    device : str, default="cpu"
    n_jobs : int, default=None
        The number of threads. None uses every core.
    verbose : bool, default=False
        Whether to show progress on standard error.

    Attributes
    ----------
    C_, kernel_, report_
        See each property.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn.
    """

    def __init__(
        self,
        kernel: str | Kernel = "rbf",
        *,
        C: float | str = "auto",
        balanced: bool = False,
        scale: str = "auto",
        random_state: Any = 0,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.balanced = balanced
        self.scale = scale
        self.random_state = random_state
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self, X: Table, y: Table, sample_weight: Table = None, groups: Table = None
    ) -> AutoKernelClassifier:
        """Fits to X (n, d) and labels y (n,). The search holds each of `groups` out whole."""
        self.__dict__.pop("_model", None)
        context, options, y_names = self._context(), self._options(), target_names(y)
        context.set_seed(seed_from(self.random_state))
        kernel = Kernel(self.kernel) if isinstance(self.kernel, str) else self.kernel
        table = None if is_sparse(X) else self._mixed_table(X, reset=True)
        x = table.x if table else self._training_rows(X)
        labels = Labels(y, options)
        rows = len(labels.targets)
        weights, groups = row_weights(sample_weight, rows), group_labels(groups, rows)
        data = Dataset(x, labels.targets, weights, self._column_names(), y_names, groups)
        if table:
            data.pointer.levels = table.levels
            model = Model.encoded(context, lib.mercer_svm_fit, kernel._pointer, data, options)
        else:
            model = Model(context, lib.mercer_svm_fit, kernel._pointer, data.pointer, options)
        self.classes_ = labels.classes[labels.fitted(model)]
        self._adopt(model)
        return self

    def predict(self, X: Table) -> Array:
        """The likeliest class."""
        model = self._fitted()
        numbers = model.predict(self._context(), self._new_data(X))[:, 0]
        return np.asarray(self.classes_[model.array("classes")[0].searchsorted(numbers)])

    def predict_proba(self, X: Table) -> Array:
        """The probability of each of `classes_`."""
        model, X, context = self._fitted(), self._new_data(X), self._context()
        out = allocate(context, (X.shape[0], len(self.classes_)), [], "the probabilities")
        context.call(lib.mercer_svm_probabilities, model._pointer, view(X), view(out))
        return out

    @property
    def C_(self) -> float:
        """The cost of an error, as given or chosen."""
        return float(self.report_["C"])

    @property
    def kernel_(self) -> Kernel:
        """The fitted kernel, on the columns as they are encoded."""
        return Kernel(self.report_["kernel"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return {name: model.report()[name] for name in ("balanced", "scale")}

    @classmethod
    def _from_model(cls, model: Model) -> Estimator:
        estimator = super()._from_model(model)
        estimator.classes_ = loaded_classes(model)
        return estimator

    def _options(self) -> Pointer:
        if not isinstance(self.kernel, str | Kernel):
            raise ValueError(f"kernel is {self.kernel!r}, but must be an expression")
        if not (self.C == "auto" or isinstance(self.C, Real)):
            raise ValueError(f"C is {self.C!r}, but must be a number or 'auto'")
        options = ffi.new("mercer_svm_options *")
        lib.mercer_svm_options_init(options, ffi.sizeof(options[0]))
        options.c = np.nan if self.C == "auto" else self.C
        options.probability, options.balanced = True, bool(self.balanced)
        options.scale = scaling_named(self.scale)
        return options
