"""Making a matrix of similarities a valid kernel."""

from __future__ import annotations

from typing import Any

import numpy as np

from mercer._arrays import Array, Table, allocate, as_matrix, view
from mercer._binding import Names, lib, make_options
from mercer._model import Model
from mercer._transformer import Transformer


class KernelRepair(Transformer):
    """Makes a symmetric matrix positive semi-definite, and treats new rows' similarities alike.

    It goes before an estimator with a precomputed kernel. Results are float64 for any input, since
    rounding them could make the matrix indefinite again.

    Parameters
    ----------
    method : {"clip", "flip", "shift"}, default="clip"
        Negative eigenvalues become 0, or change sign, or all rise until the least is 0. A shift
        changes only the diagonal, so it shows in `fit_transform`, and `transform` changes nothing.
    device, n_jobs, verbose
        As in `KernelRidge`.
    """

    def __init__(
        self,
        method: str = "clip",
        *,
        device: str = "cpu",
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.method = method
        self.device = device
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Table, y: Table = None) -> KernelRepair:
        """Learns the repair of the similarities X (n, n)."""
        self._fit_repair(as_matrix(self._training_rows(X), "X"), None)
        return self

    def fit_transform(self, X: Table, y: Table = None) -> Array:
        """Fits, and returns the repaired matrix."""
        k = as_matrix(self._training_rows(X), "X")
        out = allocate(self._context(), k.shape, [], "the repaired matrix")
        self._fit_repair(k, out)
        return out

    def transform(self, X: Table) -> Array:
        """Repairs the similarities X (m, n) of new rows to the fitted ones."""
        return self._fitted().predict(self._context(), as_matrix(self._new_data(X), "X"))

    def get_feature_names_out(self, input_features: Table = None) -> Array:
        """The columns keep their names."""
        count = self._fitted().column_count
        names = self._input_features(input_features) or self._column_names()
        return np.array(names or [f"x{j}" for j in range(count)], dtype=object)

    @property
    def distance_(self) -> float:
        """How far the matrix moved, in the Frobenius norm. `report_` has more."""
        return float(self.report_["distance"])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    @classmethod
    def _parameters_of(cls, model: Model) -> dict[str, Any]:
        return {"method": model.report()["method"]}

    def _fit_repair(self, k: Array, out: Array | None) -> None:
        names, options = (
            Names(self._column_names()),
            make_options("repair", {"method": self.method}),
        )
        arguments = view(k), names.pointer, options, view(out)
        self._adopt(Model(self._context(), lib.mercer_repair_fit, *arguments))
