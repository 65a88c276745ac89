"""What every feature map shares: its fit, `transform` and the features' names."""

from __future__ import annotations

import os
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin

from mercer._arrays import Array, Table, allocate, as_rows, view
from mercer._binding import Context, Names, Pointer, ffi, lib, make_options
from mercer._estimator import Estimator
from mercer._kernel import Kernel
from mercer._kernel_choice import GramFunction, is_precomputed
from mercer._model import Model

_BLOCK = 1 << 24  # entries of a temporary matrix


class Transformer(TransformerMixin, Estimator):  # type: ignore[misc]
    """A scikit-learn transformer around a feature map of the C library."""

    _numbered = False  # whether features are named after the class, as scikit-learn's are
    _kernel: Kernel | None = None  # set when the kernel is Python code, which must stay alive
    _gram: GramFunction | None = None  # set when the C model sees only Gram matrices
    _points: Table = None  # the rows that _gram compares with

    def transform(self, X: Table) -> Array:
        """The features of X (m, d): float32 if X is, and otherwise float64."""
        model, X, context = self._fitted(), self._new_data(X), self._context()
        shape = X.shape[0], model.target_count
        out = allocate(context, shape, [X], f"a table of {shape[1]} features")
        step = max(1, _BLOCK // model.column_count) if self._gram else len(out)
        for start in range(0, len(out), step):
            x = as_rows(self._gram(X[start : start + step], self._points), "K") if self._gram else X
            part = view(out[start : start + step])
            context.call(lib.mercer_model_predict, model._pointer, view(x), part)
        return out

    def get_feature_names_out(self, input_features: Table = None) -> Array:
        """The features' names, made from `input_features`, the fitted names, or x0, x1, ..."""
        model, given = self._fitted(), self._input_features(input_features)
        if self._numbered:
            stem = type(self).__name__.lower()
            return np.array([f"{stem}{j}" for j in range(model.target_count)], dtype=object)
        context, columns, size = Context(), Names(given), ffi.new("size_t *")
        context.call(lib.mercer_features_names, model._pointer, columns.pointer, ffi.NULL, 0, size)
        text = bytearray(size[0])
        arguments = columns.pointer, ffi.from_buffer(text), len(text), size
        context.call(lib.mercer_features_names, model._pointer, *arguments)
        return np.array(text.decode().split("\0")[:-1], dtype=object)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, for `mercer.load`, the command line or C."""
        self._refuse_python_kernel()
        super().save(path)

    @property
    def n_output_features_(self) -> int:
        """The dimension of the map."""
        return self._fitted().target_count

    @property
    def kernel_(self) -> Kernel:
        """The kernel that was used, with every scale filled in."""
        expression = self.report_["kernel"]
        return self._kernel or Kernel(expression)

    @property
    def error_(self) -> float:
        """The relative error of the features' Gram matrix on a few of the fitted rows."""
        report = self.report_
        return float(report.get("error", 0 if report["method"] == "exact" else np.nan))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = is_precomputed(getattr(self, "kernel", None))
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _refuse_python_kernel(self) -> None:
        if self._gram:
            raise ValueError(
                "a model file cannot hold this map, whose Gram matrices are computed through "
                "Python; pickle the estimator instead"
            )

    def _fit_map(self, kernel: Kernel, X: Table, options: Pointer, seed: int = 0) -> None:
        context, x = self._context(), as_rows(X, "X")
        context.set_seed(seed)
        names = Names(None if self._gram else self._column_names())
        arguments = kernel._pointer, view(x), names.pointer, options
        self._adopt(Model(context, lib.mercer_features_fit, *arguments))

    def _input_features(self, input_features: Table) -> list[str] | None:
        if input_features is None:
            return None
        names, fitted = [str(name) for name in input_features], self._column_names()
        if fitted is not None and names != fitted:
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(names) != self.n_features_in_:
            raise ValueError(
                "input_features should have length equal to number of features "
                f"({self.n_features_in_}), got {len(names)}"
            )
        return names


def feature_options(method: str, **settings: Any) -> Pointer:
    return make_options("features", {**settings, "method": str(method)})


def positive_count(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or not 1 <= int(value) < 2**63:
        raise ValueError(f"{name} is {value!r}, but must be a whole number, 1 or more")
    return int(value)
