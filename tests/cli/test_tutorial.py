"""Runs the tutorial's commands, and compares what they print with what the page shows."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/tutorial.md"
STEP = re.compile(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]\d+)?|(?<![\w^])-?\d{1,6}(?![\w.]))")


def words_and_numbers(text):
    """The page shortens numbers to six digits. Longer whole numbers must match as text."""
    parts = NUMBER.split(text)
    return parts[::2], [float(number) for number in parts[1::2]]


def test_the_tutorial(mercer):
    folder = Path(shutil.which(mercer.executable)).absolute().parent
    environment = {**os.environ, "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
    steps = STEP.findall(PAGE.read_text(encoding="utf-8"))
    assert len(steps) > 20
    for command, shown in steps:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", command],
            cwd=mercer.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}"
        words, numbers = words_and_numbers(done.stdout)
        assert words == words_and_numbers(shown)[0], command
        assert numbers == pytest.approx(words_and_numbers(shown)[1], rel=1e-5), command
