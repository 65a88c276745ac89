"""Usage, bad input, failed writes and signals."""

import os
import pty
import resource
import select
import shlex
import signal
import subprocess
import time

import numpy as np
import pytest


@pytest.mark.parametrize("command", ["fit", "predict", "score", "show", "gram"])
def test_help_has_an_example(mercer, command):
    example = mercer.run(command, "--help").stdout.splitlines()[-1]
    assert example.startswith(f"  mercer {command} ")
    assert example in mercer.run("--help").stdout


def test_version(mercer):
    assert mercer.run("--version").stdout.startswith("mercer 0.")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "give a command"),
        ("train", "'train' is not a command"),
        ("fit train.csv", "needs -o"),
        ("fit -o m", "a file is missing"),
        ("fit train.csv more.csv -o m", "unexpected 'more.csv'"),
        ("fit train.csv -o", "-o needs a value"),
        ("fit train.csv -o m --lamda 1", "no option --lamda"),
        ("fit train.csv -o m --lambda -1", "--lambda is '-1'"),
        ("fit train.csv -o m --scale big", "--scale is 'big'"),
        ("fit train.csv -o m --model forest", "forest"),
        ("fit train.csv -o m --threads two", "--threads"),
        ("fit train.csv -o m --memory 2X", "--memory"),
        ("fit train.csv -o m --device tpu", "tpu"),
        ("fit train.csv -o m --encoding morse", "morse"),
        ("fit train.csv -o m -k 'rbf(l='", "column"),
        ("fit train.csv -o m -y z", "no column 'z'"),
        ("fit train.csv -o m -y 4", "no column '4'"),
        ("fit train.csv -o m -y a -y b", "given twice"),
        ("fit train.csv -o m -x a,y", "'y' is used twice"),
        ("fit train.csv -o m --weight a", "is negative"),
        ("fit absent.csv -o m", "cannot read absent.csv"),
        ("fit . -o m", "cannot read ."),
        ("fit absent.csv -o nowhere/m", "cannot write 'nowhere/m'"),
        ("fit train.csv -o ./train.csv", "would overwrite"),
        ("predict m train.csv -o m", "would overwrite"),
        ("predict train.csv train.csv", "train.csv"),
        ("predict - -", "only one"),
        ("gram train.csv", "needs -k"),
        ("gram -k rbf train.csv --memory 1K -o m", "the Gram matrix needs"),
    ],
)
def test_an_error_names_its_cause_and_harms_no_file(mercer, table, line, cause):
    (mercer.folder / "m").write_text("old")
    before = {path: path.read_bytes() for path in mercer.folder.iterdir()}
    assert cause in mercer.error(*shlex.split(line))
    assert {path: path.read_bytes() for path in mercer.folder.iterdir()} == before


def test_duplicate_names_are_refused_only_if_used(mercer):
    text = "a,a,b,y\n1,2,3,4\n2,1,5,3\n"
    assert "both named 'a'" in mercer.error("fit", "-", "-o", "m", input=text)
    mercer.run("fit", "-", "-o", "m", "-x", "b", input=text)


def test_control_characters_do_not_reach_the_terminal(mercer):
    text = "a\x1b[2J\x9b,y\n1,2\n2,3\n"
    shown = mercer.run("fit", "-", "-o", "m", input=text).stdout + mercer.run("show", "m").stdout
    shown += mercer.error("predict", "m", "-", input="b\n1\n")
    assert "a\\x1b[2J\\x9b" in shown
    assert not set(shown) & {"\x1b", "\x9b"}


def test_a_syntax_error_points_at_its_column(mercer):
    lines = mercer.error("check", "-k", "poly(coef0=-1)").splitlines()
    assert lines[1:] == ["  poly(coef0=-1)", "             ^"]


def test_limits(mercer):
    assert "at most 1000000 columns" in mercer.error("gram", "-k", "rbf", "-", input="1," * 10**6)
    text = 'a,b\n1,"' + "x\n" * 2**20
    assert "at most 1 MiB" in mercer.error("gram", "-k", "rbf", "-", input=text)


def test_bad_npy(mercer):
    path = mercer.folder / "x.npy"
    for array, cause in [
        (np.ones((2, 2, 2)), "matrix"),
        (np.ones(2, complex), "float32"),
        (np.array([[1, 2], [3, np.nan]]), "row 1, column 1"),
    ]:
        np.save(path, array)
        assert cause in mercer.error("gram", "-k", "rbf", path)
    path.write_bytes(path.read_bytes()[:-1])
    assert "cut short" in mercer.error("gram", "-k", "rbf", path)


@pytest.mark.parametrize("line", ["--help", "show m", "score m train.csv", "predict m train.csv"])
def test_a_failed_write_to_standard_output(mercer, fitted, line):
    (mercer.folder / "other").touch()
    with open(mercer.folder / "other") as read_only:
        assert "standard output" in mercer.error(*line.split(), stdout=read_only)


def test_a_write_that_fails_midway_keeps_the_old_file(mercer, table):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (mercer.folder / "k").write_text("old")
    assert "cannot write" in mercer.error("gram", "-krbf", "train.csv", "-ok", preexec_fn=limit)
    assert (mercer.folder / "k").read_text() == "old"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_a_blocked_read(mercer, number):
    def heed_interrupts():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with mercer.start(
        "fit", "-", "-o", "m", stdin=subprocess.PIPE, preexec_fn=heed_interrupts
    ) as process:
        process.stdin.write(b"1,2\n" * 100_000)  # more than a pipe holds, so reading has begun
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(30) == -number
    assert not list(mercer.folder.iterdir())


def test_a_terminal_shows_progress(mercer):
    screen, terminal = pty.openpty()
    shown = b""
    with mercer.start("fit", "-", "-o", "m", stdin=subprocess.PIPE, stderr=terminal) as process:
        for _ in range(100):
            process.stdin.write(b"1,2\n" * 20_000)
            process.stdin.flush()
            time.sleep(0.05)
            shown += os.read(screen, 4096) if select.select([screen], [], [], 0)[0] else b""
            if b"%" in shown:
                break
        process.terminate()
        process.wait(30)
    os.close(screen)
    os.close(terminal)
    assert b"reading [" in shown
