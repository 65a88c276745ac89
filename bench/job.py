"""What a benchmark job is, and the data that jobs share."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Work = Callable[[], Any]


class SkippedError(Exception):
    """The job or contestant cannot run here; the message says why."""


@dataclass(frozen=True)
class Job:
    """One task, and the ways of doing it.

    `data` makes the inputs. Each contestant takes them and returns the work to time, so that its
    imports and conversions are not counted. `error` takes the work's result and the inputs.
    Contestants whose names start with "Mercer" are ours; the others are peers. A job with a
    `remark`, which takes what `error` does, is about accuracy: it runs once, and has no ratio.
    """

    name: str
    title: str
    data: Callable[[], tuple[Any, ...]]
    contestants: dict[str, Callable[..., Work]]
    error: Callable[..., float]
    target: float | None = None
    remark: Callable[..., str] | None = None


def data_path(name: str) -> Path:
    folder = os.environ.get("MERCER_DATA")
    if not folder:
        raise SkippedError("MERCER_DATA is not set")
    return Path(folder, name)


def regression(name: str, rows: int) -> tuple[Array, Array]:
    """The first rows of a shuffled, standardised data set."""
    table = np.loadtxt(data_path(f"regression/{name}"), delimiter=",", skiprows=1)
    table = np.random.default_rng(0).permutation(table)
    table = (table - table.mean(axis=0)) / table.std(axis=0)
    return np.ascontiguousarray(table[:rows, :-1]), np.ascontiguousarray(table[:rows, -1])


def digits(rows: int) -> Array:
    """Images of 784 pixels from 0 to 1."""
    path = data_path("classification/mnist_10k.csv.gz")
    return np.loadtxt(path, delimiter=",", skiprows=1, max_rows=rows, usecols=range(784)) / 255


def relative_error(result: Any, reference: Array) -> float:
    """The worst error, as a fraction of the largest entry."""
    difference = np.asarray(result).reshape(reference.shape) - reference
    return float(np.abs(difference).max() / np.abs(reference).max())
