"""What every estimator shares: validation, resources, the fitted model and its file."""

from __future__ import annotations

import os
import warnings
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from mercer._arrays import Array, Table, as_floats, as_rows, column_names, is_plain, is_sparse
from mercer._binding import Context
from mercer._model import MercerWarning, Model
from mercer._tables import MixedTable

_FLOATS = [np.float64, np.float32]


class Estimator(BaseEstimator):  # type: ignore[misc]
    """A scikit-learn estimator around a model of the C library.

    scikit-learn's validation takes longer than a small fit, and C checks the values anyway. So
    plain arrays of the right shape skip it; all else goes through it and gets its usual errors.
    """

    device: str
    n_jobs: int | None
    verbose: int
    _model: Model

    @property
    def report_(self) -> dict[str, Any]:
        """The model's settings and its solver's report."""
        return self._fitted().report()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model file, for `mercer.load`, the command line or C."""
        self._fitted().save(path)

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        """The constructor's arguments that describe a loaded model."""
        raise NotImplementedError

    @classmethod
    def _from_model(cls, model: Model) -> Estimator:
        estimator = cls(**cls._parameters_of(model))
        estimator._model = model
        estimator.n_features_in_ = model.column_count
        if names := model.column_names():
            estimator.feature_names_in_ = np.array(names, dtype=object)
        return estimator

    def _context(self) -> Context:
        return Context(self.n_jobs, self.device, self.verbose)

    def _fitted(self) -> Model:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        return self._model

    def _adopt(self, model: Model) -> None:
        """Ends a fit."""
        self._model = model
        for note in model.report()["notes"]:
            warnings.warn(note, MercerWarning, stacklevel=3)

    def _training_data(self, X: Table, y: Table) -> tuple[Table, Array]:
        """Starts a fit: forgets the last one, and returns X, plain or CSR, and y."""
        self.__dict__.pop("_model", None)
        if is_plain(X) and is_plain(y) and _shapes_agree(X, y):
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_: int = X.shape[1]
            return X, y
        X, y = validate_data(
            self, X, y, accept_sparse="csr", dtype=_FLOATS, multi_output=True, y_numeric=True
        )
        return as_rows(X, "X"), as_floats(y, "y")

    def _training_rows(self, X: Table) -> Table:
        """The same for a fit without targets."""
        self.__dict__.pop("_model", None)
        if is_plain(X) and X.ndim == 2 and X.size:
            self.__dict__.pop("feature_names_in_", None)
            self.n_features_in_ = X.shape[1]
            return X
        return as_rows(validate_data(self, X, accept_sparse="csr", dtype=_FLOATS), "X")

    def _new_data(self, X: Table) -> Table:
        """X, plain or CSR, checked against the columns that the model was fitted on."""
        if self._model.has_encoding:
            return self._model.match(self._mixed_table(X, reset=False))
        fits = is_plain(X) and X.ndim == 2 and len(X) and X.shape[1] == self.n_features_in_
        if fits and "feature_names_in_" not in vars(self):
            return X
        X = validate_data(self, X, accept_sparse="csr", dtype=_FLOATS, reset=False)
        return as_rows(X, "X")

    def _mixed_table(self, X: Table, reset: bool) -> MixedTable:
        """X with its text and gaps, checked against the model's columns unless it resets them."""
        table = X
        if not (hasattr(X, "iloc") and X.ndim == 2 and X.size):
            table = _cells(X)
            if not (is_plain(table) and table.ndim == 2 and table.size):
                table = check_array(table, dtype=None, ensure_all_finite=False, estimator=self)
        known = not reset and table is X and X.shape[1] == self.n_features_in_
        if not (known and is_plain(X) and "feature_names_in_" not in vars(self)):
            named = X if hasattr(X, "columns") else table
            validate_data(self, named, skip_check_array=True, reset=reset)
        return MixedTable(table)

    def _column_names(self) -> list[str] | None:
        return list(self.feature_names_in_) if "feature_names_in_" in vars(self) else None


def _cells(X: Table) -> Table:
    """An array for what NumPy would get wrong: sparse or masked, or a list with words in it."""
    if is_sparse(X):
        return as_floats(X, "X")
    if isinstance(X, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(X), np.array(None), X.data)
    return np.array(X, object) if isinstance(X, list | tuple) else X


def _shapes_agree(X: Array, y: Array) -> bool:
    return X.ndim == 2 and y.ndim in (1, 2) and len(X) == len(y) and X.size > 0 and y.size > 0


def target_names(y: Table) -> list[str] | None:
    """The names of a DataFrame's columns, or a Series's name."""
    name = getattr(y, "name", None)
    return column_names(y) or ([name] if isinstance(name, str) else None)


def row_weights(sample_weight: Table, row_count: int) -> Array | None:
    """One weight for each row, from a number or a vector. C checks the values."""
    if sample_weight is None:
        return None
    weights = as_floats(sample_weight, "sample_weight")
    if weights.ndim == 0:
        return np.full(row_count, weights)
    if weights.shape != (row_count,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {row_count} rows")
    return weights


def group_labels(groups: Table, row_count: int) -> Array | None:
    if groups is None:
        return None
    groups = np.asarray(groups)
    if groups.shape != (row_count,):
        raise ValueError(f"groups has shape {groups.shape}, but X has {row_count} rows")
    return np.unique(groups, return_inverse=True)[1]


def seed_from(random_state: Any) -> int:
    """The C library's seed. A number is the same as the command line's --seed."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**64:
        return int(random_state)
    return int(check_random_state(random_state).randint(2**63, dtype=np.int64))


def penalties(alpha: Table, y: Array) -> Array:
    """One penalty for all targets, or one for each."""
    alphas = np.atleast_1d(as_floats(alpha, "alpha"))
    if alphas.shape not in ((1,), y.shape[1:]):
        raise ValueError(f"alpha has shape {alphas.shape}, but must be a number or one per target")
    if not all(0 <= value < np.inf for value in alphas.tolist()):
        raise ValueError(f"alpha is {alpha!r}, but must be finite and at least 0")
    return alphas
