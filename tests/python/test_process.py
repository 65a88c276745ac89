"""Mercer among the other things in a process: threads, signals, forks and other libraries."""

import re
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal

from mercer import Kernel, KernelRidge


def test_kernels_do_not_import_scikit_learn(fresh_python):
    code = "import sys; from mercer import Kernel; print({'sklearn', 'scipy'} & set(sys.modules))"
    assert fresh_python(code) == "set()\n"


def test_strided_input_is_not_copied(rng):
    X = rng.normal(size=(40_000, 20))[::2, ::-1]
    model = KernelRidge().fit(X[:50], X[:50, 0])
    tracemalloc.start()
    Kernel("linear").diag(X)
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 10


def test_threads_share_a_model_and_fit_their_own(rng):
    X, y = rng.normal(size=(600, 4)), rng.normal(size=600)
    model = KernelRidge(kernel="rbf", n_jobs=1).fit(X, y)
    jobs = [model.predict, lambda X: KernelRidge(kernel="rbf", n_jobs=1).fit(X, y).predict(X)] * 4
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda job: job(X), jobs):
            assert_array_equal(result, model.predict(X))


def test_ctrl_c_stops_a_job_of_hours(fresh_python):
    # The timer's thread can only run because the call releases the GIL.
    code = """
import os, signal, threading
import numpy as np
from mercer import Kernel
signal.signal(signal.SIGINT, signal.default_int_handler)
k, X = Kernel("rbf(l=1)"), np.random.default_rng(0).normal(size=(4_000_000, 1))
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    k.matvec(X, X)
except KeyboardInterrupt:
    print(k([[0]])[0, 0])
"""
    assert fresh_python(code) == "1.0\n"


def test_a_forked_child_can_use_threads(fresh_python):
    code = """
import multiprocessing
import numpy as np
from mercer import KernelRidge
X = np.random.default_rng(0).normal(size=(1500, 4))
def job():
    return KernelRidge(kernel="rbf", n_jobs=2).fit(X, X[:, 0]).predict(X)
parent = job()
with multiprocessing.get_context("fork").Pool(1) as pool:
    child = pool.apply_async(job).get(60)
print(abs(child - parent).max() < 1e-9, np.array_equal(job(), parent))
"""
    assert fresh_python(code) == "True True\n"


def test_the_library_outlives_its_module(fresh_python):
    code = """
import gc, sys
from mercer import Kernel
pointer = Kernel("linear")._pointer
del Kernel
for name in [name for name in sys.modules if name.startswith("mercer")]:
    vars(sys.modules.pop(name)).clear()
gc.collect()
del pointer
print("destroyed")
"""
    assert fresh_python(code) == "destroyed\n"


@pytest.mark.skipif(sys.platform != "linux", reason="reads the trace of glibc's loader")
def test_our_openblas_shares_no_symbol(fresh_python, monkeypatch, tmp_path):
    pytest.importorskip("scipy_openblas32")  # which loads its symbols globally
    monkeypatch.setenv("LD_BIND_NOW", "1")
    monkeypatch.setenv("LD_DEBUG", "bindings")
    monkeypatch.setenv("LD_DEBUG_OUTPUT", str(tmp_path / "trace"))
    fresh_python("import scipy_openblas32, mercer, scipy.linalg")
    trace = "".join(path.read_text() for path in tmp_path.iterdir())
    bindings = set(re.findall(r"binding file \S*/(\S+) .* to \S*/(\S*openblas\S*) ", trace))
    assert ("libmercer.so", "libmercer_openblas.so") in bindings
    assert all(("mercer" in user) == ("mercer" in blas) for user, blas in bindings)


def test_progress_goes_to_standard_error_only_when_asked(data, capfd):
    KernelRidge(kernel="rbf").fit(*data[:2])
    assert capfd.readouterr() == ("", "")
    KernelRidge(kernel="rbf", verbose=True).fit(*data[:2])
    output, errors = capfd.readouterr()
    assert output == ""
    assert re.fullmatch(r"(.+: [\d.]+ s\n)+", errors)
