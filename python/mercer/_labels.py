"""Class labels, as the numbers and names that the C library takes."""

from __future__ import annotations

import numpy as np
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from mercer._arrays import Array, Table, is_plain
from mercer._binding import Names, Pointer
from mercer._model import Model


def vector(y: Table) -> Array:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    if type(y) is np.ndarray and y.ndim == 1 and y.dtype.kind != "c":
        return y
    return np.asarray(column_or_1d(y, warn=True))


def _classes_of(y: Array) -> tuple[Array, Array]:
    """The sorted classes, and each row's place among them."""
    whole = y.dtype.kind in "biuU" or (is_plain(y) and np.isfinite(y).all() and not (y % 1).any())
    if not whole:
        check_classification_targets(y)
    return np.unique(y, return_inverse=True)


class Labels:
    """The sorted `classes`, the `numbers` that stand for them, and each row's in `targets`."""

    def __init__(self, y: Table, options: Pointer) -> None:
        """A model keeps numbers as they are, and other labels as text, through its options."""
        self.classes, places = _classes_of(vector(y))
        count, numeric = len(self.classes), self.classes.dtype.kind in "iuf"
        self.numbers = self.classes.astype(float) if numeric else np.full(count, np.inf)
        if (abs(self.numbers) >= 2**53).any():
            self.numbers = np.arange(count, dtype=float)
            self._names = Names(list(map(str, self.classes)))
            options.class_names = {"names": self._names.pointer, "count": count}
        self.targets = self.numbers[places]

    def fitted(self, model: Model) -> Array:
        """The places of the classes that had weight."""
        return np.asarray(self.numbers.searchsorted(model.array("classes")[0]))


def loaded_classes(model: Model) -> Array:
    labels = model.array("classes")[0]
    numbers = labels if (labels % 1).any() or abs(labels).max() >= 2**53 else labels.astype(int)
    return np.array(model.report().get("class_names", numbers))
