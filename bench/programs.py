"""Contestants that are whole programs, which read tables and print predictions."""

import atexit
import io
import resource
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from job import Array


@dataclass(frozen=True)
class Files:
    train: Path
    test: Path
    model: Path
    y_test: Array


@dataclass(frozen=True)
class Printed:
    text: str
    memory: int


def write_files(x: Array, y: Array, x_test: Array, y_test: Array) -> Files:
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    files = Files(folder / "train.csv", folder / "test.csv", folder / "model.mercer", y_test)
    header = ",".join([*(f"x{j}" for j in range(x.shape[1])), "y"])
    for path, table in ((files.train, np.c_[x, y]), (files.test, np.c_[x_test, y_test])):
        np.savetxt(path, table, "%.8g", ",", header=header, comments="")
    return files


def run_programs(*commands: list[str | Path]) -> Printed:
    """What the last command prints, and the most memory that any took."""
    for command in commands:
        text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return Printed(text, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)


def printed_rmse(printed: Printed, files: Files) -> float:
    predictions = np.loadtxt(io.StringIO(printed.text), skiprows=1)
    return float(np.sqrt(np.mean((predictions - files.y_test) ** 2)))
