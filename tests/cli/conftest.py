import os
import subprocess

import numpy as np
import pytest


class Mercer:
    """Runs the command in a folder of the test's own."""

    def __init__(self, folder):
        self.folder = folder
        self.executable = os.environ.get("MERCER_CLI", "mercer")

    def start(self, *arguments, **options):
        return subprocess.Popen([self.executable, *arguments], cwd=self.folder, **options)

    def run(self, *arguments, status=0, **options):
        options = {"stdout": subprocess.PIPE, "encoding": "utf-8", **options}
        command = [self.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, stderr=subprocess.PIPE, **options)
        assert done.returncode == status, done.stderr
        return done

    def error(self, *arguments, **options):
        done = self.run(*arguments, status=2, **options)
        assert not done.stdout
        return done.stderr

    def numbers(self, *arguments, **options):
        lines = self.run(*arguments, **options).stdout.splitlines()
        return np.loadtxt(lines, delimiter=",", skiprows=int(arguments[0] == "predict"), ndmin=2)

    def save(self, name, table, header=""):
        np.savetxt(self.folder / name, table, "%.17g", ",", header=header, comments="")


@pytest.fixture
def mercer(tmp_path):
    return Mercer(tmp_path)


@pytest.fixture
def table(mercer):
    """Saved as train.csv, with the columns a, b, c and y."""
    x = np.random.default_rng(0).normal(size=(40, 3))
    rows = np.column_stack([x, np.sin(x @ [1, 0.5, -2])])
    mercer.save("train.csv", rows, "a,b,c,y")
    return rows


@pytest.fixture
def fitted(mercer, table):
    """The predictions for train.csv of a model that is saved as m."""
    mercer.run("fit", "train.csv", "-o", "m")
    return mercer.numbers("predict", "m", "train.csv")
