"""Kernel ridge from CSV files to printed predictions, start-up included, through each interface."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from job import Job, Work, regression
from programs import Files, printed_rmse, run_programs, write_files

KERNEL = "rbf(gamma=0.125)"
LAMBDA = "0.01"
SCRIPT = """
import sys
import numpy as np
from {module} import KernelRidge
train, test = (np.loadtxt(path, delimiter=",", skiprows=1) for path in sys.argv[1:])
model = KernelRidge(kernel="rbf", gamma=0.125, alpha=0.01).fit(train[:, :-1], train[:, -1])
np.savetxt(sys.stdout, model.predict(test[:, :-1]), header="prediction", comments="")
"""


def kin40k(rows: int) -> tuple[Files]:
    """Tests on the last 4,000 rows, which a fit on all 40,000 has seen."""
    x, y = regression("kin40k.csv.gz", 40_000)
    return (write_files(x[:rows], y[:rows], x[-4_000:], y[-4_000:]),)


def c_program(files: Files) -> Work:
    program = Path(os.environ["MERCER_BUILD"], "bench", "bench_kernel_ridge")
    return partial(run_programs, [program, files.train, files.test, KERNEL, LAMBDA])


def command_line(files: Files) -> Work:
    settings = ["--model", "krr", "-k", KERNEL, "--lambda", LAMBDA, "--no-intercept", "--quiet"]
    return partial(
        run_programs,
        ["mercer", "fit", files.train, "-o", files.model, *settings],
        ["mercer", "predict", files.model, files.test],
    )


def script(module: str, files: Files) -> Work:
    source = SCRIPT.format(module=module)
    return partial(run_programs, [sys.executable, "-c", source, files.train, files.test])


OURS: dict[str, Callable[..., Work]] = {
    "Mercer, C": c_program,
    "Mercer, command line": command_line,
    "Mercer, Python": partial(script, "mercer"),
}

JOBS = [
    Job(
        "files-10000",
        "Files to predictions, kin40k 10,000",
        partial(kin40k, 10_000),
        {**OURS, "scikit-learn": partial(script, "sklearn.kernel_ridge")},
        printed_rmse,
    ),
    # scikit-learn would need 38 GB.
    Job("files-40000", "The same, all 40,000", partial(kin40k, 40_000), OURS, printed_rmse),
]
