"""What the five support vector machines share."""

from __future__ import annotations

import os
import warnings
from numbers import Integral, Real
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from mercer._arrays import Array, Rows, Table, allocate, as_floats, as_matrix, is_sparse, view
from mercer._binding import Context, Pointer, ffi, lib
from mercer._estimator import Estimator, row_weights
from mercer._kernel import Kernel
from mercer._kernel_choice import (
    PRECOMPUTED,
    GramFunction,
    choose_kernel,
    is_precomputed,
    scale_gamma,
    takes_gamma,
)
from mercer._model import Dataset, MercerWarning, Model

# Our option for each of scikit-learn's parameters, and its name in a report.
_NUMBERS = {
    "C": ("c", "C"),
    "nu": ("nu", "nu"),
    "epsilon": ("epsilon", "epsilon"),
    "tol": ("tolerance", "tolerance"),
}


_HARD_MARGIN = 1e100  # stands for C = inf


class Machine(Estimator):
    """Takes scikit-learn's parameters. `cache_size` is accepted, and unused: there is no cache."""

    _TYPE: ClassVar[int]
    kernel: Any
    degree: int
    gamma: float | str
    coef0: float
    shrinking: bool
    max_iter: int

    _gram: GramFunction | None = None  # set when the C model sees only Gram matrices
    _points: Table = None  # the rows that _gram needs

    def _store(self, arguments: dict[str, Any]) -> None:
        self.__dict__.update({name: arguments[name] for name in self._get_param_names()})

    def _options(self) -> Pointer:
        options = ffi.new("mercer_svm_options *")
        lib.mercer_svm_options_init(options, ffi.sizeof(options[0]))
        options.type, options.scale = self._TYPE, lib.MERCER_SCALE_NONE
        for name in _NUMBERS.keys() & vars(self).keys():
            if not isinstance(value := getattr(self, name), Real):
                raise ValueError(f"{name} is {value!r}, but must be a number")
            setattr(options, _NUMBERS[name][0], _HARD_MARGIN if value == np.inf else float(value))
        if not isinstance(self.max_iter, Integral) or self.max_iter < -1:
            raise ValueError(f"max_iter is {self.max_iter!r}, but must be a count, or -1")
        options.max_steps = max(self.max_iter, 1) if self.max_iter >= 0 else 0
        options.shrinking = bool(self.shrinking)
        return options

    def _takes_anything(self) -> bool:
        """Whether the kernel is a function of two whole sets, which may hold strings or graphs."""
        return callable(self.kernel) and not isinstance(self.kernel, Kernel)

    def _training_data(self, X: Table, y: Table) -> tuple[Table, Array]:
        self.__dict__.pop("_model", None)
        return (X, as_floats(y, "y")) if self._takes_anything() else super()._training_data(X, y)

    def _training_rows(self, X: Table) -> Table:
        self.__dict__.pop("_model", None)
        return X if self._takes_anything() else super()._training_rows(X)

    def _new_data(self, X: Table) -> Table:
        return X if self._takes_anything() else super()._new_data(X)

    def _choose_kernel(self, X: Rows) -> tuple[Kernel, GramFunction | None]:
        kernel = self.kernel
        if self._takes_anything():
            return Kernel(PRECOMPUTED), kernel
        gamma: Any = self.gamma
        if isinstance(gamma, str) and gamma in ("scale", "auto"):
            scaled = gamma == "scale" and takes_gamma(kernel)
            gamma = scale_gamma(X) if scaled else 1 / X.shape[1] if takes_gamma(kernel) else None
        self._gamma = gamma
        names = {"degree": self.degree, "coef0": self.coef0, "n_jobs": self.n_jobs}
        chosen = SimpleNamespace(kernel=kernel, gamma=gamma, kernel_params=None, **names)
        return choose_kernel(chosen, X, self._column_names())

    def _solve(
        self, context: Context, X: Rows, y: Array, sample_weight: Table, options: Pointer
    ) -> None:
        names, weights = self._column_names(), row_weights(sample_weight, len(y))
        kernel, self._gram = self._choose_kernel(X)
        self._points = X if self._gram else None
        self.shape_fit_ = getattr(X, "shape", (len(y),))
        if self._gram:
            kernel, X, names = Kernel(PRECOMPUTED), as_matrix(self._gram(X, X), "K"), None
        data = Dataset(X, y, weights, names, None)
        self._model = Model(context, lib.mercer_svm_fit, kernel._pointer, data.pointer, options)
        for note in self.report_["notes"]:
            stopped = "converged" in note
            warnings.warn(note, ConvergenceWarning if stopped else MercerWarning, stacklevel=3)

    def _evaluate(self, function: Pointer, X: Table, columns: int) -> Array:
        model, X, context = self._fitted(), self._new_data(X), self._context()
        if self._gram:
            X = as_matrix(self._gram(X, self._points), "K")
        out = allocate(context, (X.shape[0], columns), [], "the predictions")
        context.call(function, model._pointer, view(X), view(out))
        return out

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, for `mercer.load`, the command line or C."""
        if self._gram:
            raise ValueError("a model file cannot hold a kernel that is Python code: pickle this")
        super().save(path)

    def _signed(self, values: Array) -> Array:
        """With over two classes, scikit-learn's machines are positive for the earlier class."""
        return -values if self._fitted().array("intercepts").size > 1 else values

    @property
    def support_(self) -> Array:
        """The training rows that are support vectors, in order of class."""
        return self._fitted().array("support")[:, 0].astype(np.int32)

    @property
    def support_vectors_(self) -> Rows:
        """Those rows. It is empty for a precomputed or callable kernel."""
        if is_precomputed(self.kernel_):
            return np.empty((0, 0))
        return self._fitted().rows("points")

    @property
    def n_support_(self) -> Array:
        return np.array([len(self.support_)], np.int32)

    @property
    def dual_coef_(self) -> Rows:
        """(n_classes - 1, n_support), or one row. Sparse if the training data was."""
        return self._like_points(self._signed(self._fitted().array("coefficients").T))

    @property
    def intercept_(self) -> Array:
        intercepts = self._fitted().array("intercepts")
        if str(self.kernel) == "linear" and self.report_.get("centred"):  # to go with coef_
            origin, intercepts = np.zeros((1, self.n_features_in_)), np.empty(intercepts.shape)
            self._context().call(
                lib.mercer_svm_decide, self._model._pointer, view(origin), view(intercepts)
            )
        return self._signed(intercepts[0])

    @property
    def coef_(self) -> Rows:
        """Each machine's weights, with a linear kernel. Read-only."""
        if str(self.kernel) != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel")
        out = np.empty((len(self.intercept_), self.n_features_in_))
        self._context().call(lib.mercer_svm_weights, self._model._pointer, view(out))
        out = self._signed(out)
        out.flags.writeable = False
        return self._like_points(out)

    @property
    def kernel_(self) -> Kernel:
        """The kernel that was used, with every scale filled in."""
        return Kernel(self.report_["kernel"])

    @property
    def gap_(self) -> float:
        """The worst machine's optimality gap, in float64 over all its rows."""
        return float(self.report_["gap"])

    @property
    def fit_status_(self) -> int:
        """0 if the gap is within the tolerance, and otherwise 1."""
        return int(self.gap_ > self.report_["tolerance"])

    @property
    def n_iter_(self) -> Any:
        """The solver's pair steps."""
        return int(self.report_["steps"])

    def _like_points(self, values: Array) -> Rows:
        points = self.support_vectors_
        return type(points)(values) if is_sparse(points) else values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = is_precomputed(self.kernel)
        tags.input_tags.sparse = True
        return tags

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        report = model.report()
        given = {name: report[key] for name, (_, key) in _NUMBERS.items()}
        given |= {name: report[name] for name in ("shrinking", "probability")}
        given["kernel"] = Kernel(report["kernel"])
        return {name: given[name] for name in given.keys() & set(cls._get_param_names())}
