import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def data(rng):
    """Training rows, their targets and new rows. All inputs are positive, as chi2 needs."""
    X, X_new = rng.uniform(0.1, 2, (70, 3)), rng.uniform(0.1, 2, (20, 3))
    return X, np.sin(X).sum(axis=1) + 0.1 * rng.normal(size=70), X_new


def output_of(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def shell():
    """Runs the `mercer` command and returns its standard output."""
    return lambda *arguments: output_of(os.environ.get("MERCER_CLI", "mercer"), *arguments)


@pytest.fixture
def fresh_python():
    """Runs code in a new interpreter and returns its standard output."""
    return lambda code: output_of(sys.executable, "-c", code)
