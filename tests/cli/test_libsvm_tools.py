"""svm-train, svm-predict, svm-scale and export, against LIBSVM's own tools."""

import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

needs_libsvm = pytest.mark.skipif(not shutil.which("svm-grid"), reason="needs libsvm-tools")
KERNELS = ["-t 0", "-t 1 -d 2 -r 1", "-t 2", "-t 3 -g 0.02 -r -0.1", "-t 4", "-t 1 -r -0.01 -g 1"]


class Tools:
    """Runs our tools and LIBSVM's in one folder. Each gives its standard output."""

    def __init__(self, mercer):
        self.mercer = mercer
        self.folder = mercer.folder

    def ours(self, line):
        return self.mercer.run(*line.split()).stdout

    def theirs(self, line):
        return subprocess.run(
            line.split(), cwd=self.folder, capture_output=True, text=True, check=True
        ).stdout

    def error(self, line):
        return self.mercer.error(*line.split())

    def read(self, name):
        return (self.folder / name).read_text()

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def numbers(self, name, skip=0):
        return np.loadtxt(self.folder / name, skiprows=skip)

    def save(self, name, x, y, base=1):
        pairs = (" ".join(f"{j}:{v:.8g}" for j, v in enumerate(row, base) if v) for row in x)
        self.write(name, "".join(f"{label:g} {row}\n" for label, row in zip(y, pairs, strict=True)))

    def generate(self, labels=(7, -2, 3), precomputed=False):
        """Writes `train`, and `test` with two indices more. No labels give a regression."""
        random = np.random.default_rng(1)
        x = random.normal(size=(150, 6)).round(3) * (random.random((150, 6)) < 0.8)
        x[:90, 4:] = 0
        signal = x[:, :3] + 0.3 * random.normal(size=(150, 3))
        y = np.array(labels)[signal[:, : len(labels)].argmax(1)] if labels else signal.sum(1)
        if precomputed:
            x = np.column_stack([np.arange(1, 151), np.exp(x @ x[:90].T / 8)])
        self.save("train", x[:90], y[:90], base=int(not precomputed))
        self.save("test", x[90:], y[90:], base=int(not precomputed))


@pytest.fixture
def tools(mercer):
    return Tools(mercer)


def found(name, text):
    return [float(number) for number in re.findall(rf"{name} ?= ?(-?[\d.e+-]+)", text)]


def shape(text):
    """The lines that scripts parse, without their numbers."""
    lines = [line for line in text.splitlines() if not re.match(r"[.*]|(nu|C|epsilon) =|$", line)]
    return [re.sub(r"-?\d[\d.e+-]*", "N", line) for line in lines]


@needs_libsvm
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", range(5))
def test_models_agree_and_pass_both_ways(tools, kind, kernel):
    tools.generate((7, -2, 3) if kind < 2 else (1, -1) if kind == 2 else (), kernel == "-t 4")
    train = f"svm-train -s {kind} {kernel} -c 2 -n 0.41 -p 0.2 -e 1e-7 -m 10 -h 0 train"
    ours, theirs = tools.ours(f"{train} ours"), tools.theirs(f"{train} theirs")
    if "-r -0.01" not in kernel:  # which is indefinite, so the optima may differ
        assert shape(ours) == shape(theirs)
        assert_allclose(found("obj", ours), found("obj", theirs), rtol=1e-4, atol=1e-4)
        if kind != 2 or kernel != "-t 0":  # whose weights are 0
            assert_allclose(found("rho", ours), found("rho", theirs), rtol=1e-3, atol=2e-3)
    for model in ("ours", "theirs"):
        reports = (
            tools.ours(f"svm-predict test {model} a"),
            tools.theirs(f"svm-predict test {model} b"),
        )
        assert reports[0] == reports[1]
        assert_allclose(tools.numbers("a"), tools.numbers("b"), atol=1e-9)


@needs_libsvm
@pytest.mark.parametrize("labels", [(7, -2, 3), (-1, 1), (1, -1), (5,), ()])
def test_probabilities_pass_both_ways(tools, labels):
    tools.generate(labels)
    train = f"svm-train -b 1 -s {0 if labels else 3} train"
    tools.ours(f"{train} ours"), tools.theirs(f"{train} theirs")
    ours, theirs = (tools.read(name).split("\nSV\n")[0].splitlines() for name in ("ours", "theirs"))
    assert [line.split()[0] for line in ours] == [line.split()[0] for line in theirs]
    assert [line for line in ours if "label" in line] == [
        line for line in theirs if "label" in line
    ]
    results = []
    for model in ("ours", "theirs"):
        for flag in (0, 1):
            predict = f"svm-predict -b {flag} test {model}"
            report = tools.ours(f"{predict} a")
            assert report == tools.theirs(f"{predict} b")
            skip = int(flag and bool(labels))
            assert tools.read("a").splitlines()[:skip] == tools.read("b").splitlines()[:skip]
            assert_allclose(tools.numbers("a", skip), tools.numbers("b", skip), atol=2e-6)
        results.append(tools.numbers("a", 1)[:, 1:] if labels else found("sigma", report))
    assert np.abs(np.subtract(*results)).mean() < 0.06  # the folds differ


@needs_libsvm
@pytest.mark.parametrize("flags", ["-w7 5 -w-2 0.3 -w99 2", "-s 1 -w7 5", "-w3 2 -w3 2"])
def test_class_weights(tools, flags):
    tools.generate()
    train = f"svm-train {flags} -e 1e-6 train"
    assert_allclose(found("obj", tools.ours(train)), found("obj", tools.theirs(train)), rtol=1e-5)


@needs_libsvm
@pytest.mark.parametrize(
    ("flags", "labels"),
    [("", (7, -2, 3)), ("-t 4", (1, -1)), ("-s 3", ()), ("", (5,))],
)
def test_leaving_one_out_gives_libsvms_figures(tools, flags, labels):
    tools.generate(labels, flags == "-t 4")
    line = f"svm-train -q -v 100 -e 1e-7 {flags} train"
    ours, theirs = tools.ours(line), tools.theirs(line)
    assert shape(ours) == shape(theirs)
    assert_allclose(found("", ours), found("", theirs), rtol=1e-4)
    assert not (tools.folder / "train.model").exists()


def test_folds_hold_every_class_and_do_not_depend_on_threads(tools):
    tools.save("pairs", np.repeat(np.eye(12), 2, axis=0), np.repeat(np.arange(12), 2))
    assert tools.ours("svm-train -v 2 pairs") == "Cross Validation Accuracy = 100%\n"
    tools.generate(())
    results = [tools.ours(f"svm-train -s 4 -v 5 train --threads {n}") for n in (1, 2)]
    assert results[0] == results[1] != tools.ours("svm-train -s 4 -v 5 train --seed 1")


@needs_libsvm
def test_the_grid_script_runs_on_a_link(tools):
    tools.generate()
    link = tools.folder / "svm-train"
    link.symlink_to(shutil.which(tools.mercer.executable))
    grid = f"{sys.executable} {shutil.which('svm-grid')} -log2c -6,2,8 -log2g -3,-3,1 -v 90"
    grid += " -gnuplot null -out null -svmtrain {} train"
    ours, theirs = (tools.theirs(grid.format(path)) for path in (link, shutil.which("svm-train")))
    assert ours.splitlines()[-1] == theirs.splitlines()[-1]
    assert ours.splitlines()[-1].startswith("4.0 0.125 ")


@needs_libsvm
@pytest.mark.parametrize("flags", ["", "-l 0", "-l -0.5 -u 3 -y 0 1"])
def test_scaling_gives_the_same_text(tools, flags):
    tools.generate(())
    tools.write("train", tools.read("train") + "0.1\n2 2:1e-7 9:0\n")
    ours = tools.ours(f"svm-scale {flags} -s ours train")
    assert ours == tools.theirs(f"svm-scale {flags} -s theirs train")
    assert tools.read("ours") == tools.read("theirs")
    tools.write("narrow", "1 1:0.5\n")
    for line in ("svm-scale -r ours test", "svm-scale -y -2 2 -r ours narrow"):
        assert tools.ours(line) == tools.theirs(line)
    assert "left out 2 features" in tools.mercer.run("svm-scale", "-r", "ours", "test").stderr


def test_index_zero_is_a_feature(tools):
    tools.write("train", "1 0:4 1:1\n2 1:3\n")
    assert tools.ours("svm-scale -s ranges train") == "1 0:1 1:-1 \n2 0:-1 1:1 \n"
    assert tools.ours("svm-scale -r ranges train") == "1 0:1 1:-1 \n2 0:-1 1:1 \n"


@needs_libsvm
@pytest.mark.parametrize(
    ("flags", "labels"), [("", (7, -2, 3)), ("-s 3 -t 1", ()), ("-t 4", (1, -1))]
)
def test_predict_and_export_open_a_libsvm_model(tools, flags, labels):
    tools.generate(labels, flags == "-t 4")
    tools.theirs(f"svm-train {flags} train")
    tools.theirs("svm-predict test train.model a")
    predictions = tools.mercer.numbers("predict", "train.model", "test")[:, 0]
    assert_allclose(predictions, tools.numbers("a"), atol=1e-9)
    tools.ours("export train.model --libsvm again")
    tools.theirs("svm-predict test again b")
    assert tools.read("a") == tools.read("b")


def test_a_cut_model_is_refused_wherever_it_is_cut(tools):
    tools.write("train", "1 1:0.25\n2 2:0.5\n3 1:1 2:1\n")
    tools.ours("svm-train -b 1 train")
    model = tools.read("train.model")
    ends = [match.end() for match in re.finditer("\n", model[:-1])]
    tools.write("kept", "as it was")
    for size in [0, *ends, *range(len(model) - 4, len(model))]:
        tools.write("cut", model[:size])
        assert re.search(r"cut, line \d+: .*cut short", tools.error("svm-predict train cut kept"))
    assert "cut short" in tools.error("predict cut train")
    assert tools.read("kept") == "as it was"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rho .*", "rho nan", "line 6: expected a finite number for rho"),
        ("rho .*", "rho 1 2", "line 6: expected the end of the line"),
        ("gamma .*\n", "", "without gamma"),
        ("nr_sv .*", "nr_sv 2 1", "does not add up"),
        ("nr_class 2", "nr_class 2000000000", "line 4"),
        ("label", "nr_class 3\nlabel", "line 7: nr_class is given twice"),
        ("2:0.5", "2:inf", "line 11"),
        ("2:0.5 \n", "2:0.5 \n1 1:1\n", "line 12: the model goes on"),
        ("rbf", "precomputed", "line 10: expected 0:N"),
    ],
)
def test_a_damaged_model_is_refused(tools, old, new, message):
    tools.write("train", "1 1:0.25\n2 2:0.5\n")
    tools.ours("svm-train train")
    tools.write("bad", re.sub(old, new, tools.read("train.model")))
    assert message in tools.error("svm-predict train bad out")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("svm-train nan", "nan, line 2"),
        ("svm-scale nan", "nan, line 2"),
        ("svm-train empty", "has no rows"),
        ("svm-train real", "row 1 has the label 0.5"),
        ("svm-train -t 4 train", "must start with 0:N"),
        ("svm-train -s 5 train", "from 0 to 4"),
        ("svm-train -c x train", "-c is 'x'"),
        ("svm-train -g -1 train", "gamma"),
        ("svm-train -s 2 -b 1 train", "no probabilities"),
        ("svm-train -z 1 train", "no option -z"),
        ("svm-train train train", "would overwrite"),
        ("svm-scale -l 1 train", "limits are 1 and 1"),
        ("svm-scale -s train train", "would overwrite"),
        ("svm-scale -r cut train", "cut, line 3: the file is cut short"),
        ("svm-scale -r train train", "train, line 1"),
    ],
)
def test_bad_input_is_refused(tools, line, message):
    files = {
        "train": "1 1:1\n2 2:1\n",
        "nan": "1 1:1\n2 1:nan\n",
        "empty": "",
        "real": "0.5 1:1\n2 2:1\n",
        "cut": "x\n-1 1\n1 0 0.2",
    }
    for name, text in files.items():
        tools.write(name, text)
    assert message in tools.error(line)
    assert {path.name for path in tools.folder.iterdir()} == set(files)


def test_only_an_svm_can_be_exported(tools, fitted):
    assert "only an SVM" in tools.error("export m --libsvm out")
    assert not (tools.folder / "out").exists()


def test_a_huge_index_stays_sparse(tools):
    tools.write("train", "1 1:1\n-1 3000000:1\n")
    tools.ours("svm-train -g 1 train --memory 200M")
    tools.ours("svm-predict train train.model out --memory 200M")
    assert_array_equal(tools.numbers("out"), [1, -1])


@needs_libsvm
@pytest.mark.skipif("MERCER_DATA" not in os.environ, reason="needs MERCER_DATA")
@pytest.mark.parametrize("name", ["heart_scale", "svmguide1", "satimage.scale.gz"])
def test_the_dual_objective_is_no_worse_than_libsvms(tools, name):
    data = (Path(os.environ["MERCER_DATA"]) / "classification" / name).read_bytes()
    tools.write("raw", (gzip.decompress(data) if name.endswith(".gz") else data).decode())
    tools.write("train", tools.ours("svm-scale raw"))
    ours, theirs = (
        np.array(found("obj", run("svm-train train"))) for run in (tools.ours, tools.theirs)
    )
    assert len(ours) == len(theirs) > 0
    assert np.all(ours <= theirs + 1e-5 * np.abs(theirs))


def test_a_linear_model_far_from_the_origin_is_written_for_raw_columns(mercer):
    tools = Tools(mercer)
    tools.write("far", "".join(f"{i // 2} 1:{1000000 + i}\n" for i in range(4)))
    assert (
        "use svm-scale" in mercer.run(*["svm-train", "-t", "0", "-c", "10", "far", "model"]).stderr
    )
    assert "rho -2000003\n" in tools.read("model")
    assert "(4/4)" in tools.ours("svm-predict far model out")
