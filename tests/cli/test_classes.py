import csv
import json

import numpy as np
import pytest


def write(mercer, name, labels, seed=0):
    """Each label's rows lie around a point of their own, which its first letter fixes."""
    rng = np.random.default_rng(seed)
    lines = ["id,a,b,kind"]
    for i, label in enumerate(labels):
        a, b = rng.normal(size=2) + 8 * ord(label.strip().lower()[:1] or "0")
        lines.append(f'r{i},{a},{1000 * b},"{label}"')
    (mercer.folder / name).write_text("\n".join(lines) + "\n")


def report(mercer, *arguments):
    return json.loads(mercer.run(*arguments, "--json").stdout)


def predictions(mercer, *arguments):
    return list(csv.DictReader(mercer.run("predict", "m", *arguments).stdout.splitlines()))


def test_text_is_classified_and_printed_as_written(mercer):
    write(mercer, "train.csv", ["Bad, very", "Fair", " fair ", "Fair", "none", "Bad, very"] * 8)
    fitted = report(mercer, "fit", "train.csv", "-o", "m")
    assert (fitted["task"], fitted["class_names"]) == ("classify", ["Bad, very", "Fair", "none"])
    assert fitted["validation_accuracy"] == 1
    assert "optimistic" in fitted["validation"]
    assert report(mercer, "show", "m") == fitted

    write(mercer, "new.csv", ["NONE", "fair", "bad,  VERY", "good"], seed=1)
    rows = predictions(mercer, "new.csv", "--proba", "--keep", "id")[:3]
    assert [(row["id"], row["prediction"]) for row in rows] == [
        ("r0", "none"),
        ("r1", "Fair"),
        ("r2", "Bad, very"),
    ]
    for row in rows:
        chances = {name: float(row[f"probability_{name}"]) for name in fitted["class_names"]}
        assert max(chances, key=chances.get) == row["prediction"]
        assert sum(chances.values()) == pytest.approx(1)
    assert report(mercer, "score", "m", "new.csv") == {"accuracy": 0.75, "rows": 4, "skipped": 0}


@pytest.mark.parametrize(
    "labels", [["+1", "-1"], ["007", "1.0"], ["+", "-"], ["9007199254740993", "8", "x"]]
)
def test_labels_keep_their_spelling(mercer, labels):
    write(mercer, "train.csv", labels * 10)
    mercer.run("fit", "train.csv", "-o", "m", "--task", "classify")
    # A bare sign gets the apostrophe that keeps it text in a spreadsheet.
    expected = [f"'{label}" if label in "+-" else label for label in labels]
    assert [row["prediction"] for row in predictions(mercer, "train.csv")] == expected * 10
    assert report(mercer, "score", "m", "train.csv")["accuracy"] == 1


@pytest.mark.parametrize(
    ("labels", "flags", "task"),
    [
        (["0", "1"], [], "classify"),
        (["0", "1"], ["--task", "regress"], "regress"),
        (["0", "1"], ["--lambda", "1"], None),
        (["1", "2", "3"], [], "regress"),
        (["1", "2", "3"], ["-C", "3"], "regress"),
        (["1", "2", "3"], ["--model", "svc"], "classify"),
        (["1", "2", "3"], ["--task", "classify", "--nu", "0.2"], "classify"),
    ],
)
def test_the_target_and_the_flags_settle_the_task(mercer, labels, flags, task):
    write(mercer, "train.csv", labels * 10)
    fitted = report(mercer, "fit", "train.csv", "-o", "m", *flags)
    assert fitted["task"] == task if task else fitted["model"] != "svm"


def test_whole_labels_in_libsvm_format_are_classes(mercer):
    lines = [f"{i % 3 + 1} {i % 3 + 1}:{1 + i / 100}" for i in range(30)]
    (mercer.folder / "train").write_text("\n".join(lines))
    assert report(mercer, "fit", "train", "-o", "m")["task"] == "classify"
    assert mercer.numbers("predict", "m", "train")[:, 0].tolist() == [1, 2, 3] * 10


def test_none_among_numbers_is_a_gap(mercer):
    write(mercer, "train.csv", ["None", "-"] + ["1", "2", "3"] * 5 + ["none"])
    assert report(mercer, "fit", "train.csv", "-o", "m")["rows"] == 15


@pytest.mark.parametrize(
    ("labels", "flags", "message"),
    [
        (["1", "2", "3", "oops"] * 3, [], "line 5"),
        (["a", "b"] * 5, ["--task", "regress"], "line 2"),
        (["a"] * 5, [], "two classes"),
        ([f"name {i}" for i in range(20)], [], "do not look like classes"),
        (["a", "b"] * 5, ["--model", "krr", "--task", "classify"], "cannot classify"),
        (["a", "b"] * 5, ["--task", "sort"], "regress or classify"),
        (["a", "b"] * 5, ["-C", "1", "--nu", "0.5"], "not both"),
        (["a", "b"] * 5, ["-C", "0"], "above 0"),
        (["a", "b"] * 5, ["--model", "svc", "--epsilon", "1"], "no option --epsilon"),
    ],
)
def test_refusals(mercer, labels, flags, message):
    write(mercer, "train.csv", labels)
    assert message in mercer.error("fit", "train.csv", "-o", "m", *flags)


def test_svc_has_probabilities_on_request(mercer):
    write(mercer, "train.csv", ["a", "b"] * 10)
    fitted = report(mercer, "fit", "train.csv", "-o", "m", "--model", "svc", "-C", "7")
    assert (fitted["C"], fitted["searched"].split(",")[0]) == (7, "length")
    assert "probability" in mercer.error("predict", "m", "train.csv", "--proba")
    mercer.run("fit", "train.csv", "-o", "m", "--model", "svc", "--probability")
    assert float(predictions(mercer, "train.csv", "--proba")[0]["probability_a"]) > 0.8


def test_cv_counts_a_class_that_its_fold_never_saw_as_wrong(mercer):
    write(mercer, "train.csv", ["a", "b"] * 12 + ["c"])
    assert report(mercer, "cv", "train.csv")["accuracy"] == 24 / 25


def test_svr_follows_the_units_of_the_target(mercer):
    x = np.random.default_rng(0).uniform(-3, 3, 150)
    for unit in (1e-6, 1e6):
        mercer.save("train.csv", np.column_stack([x / unit, unit * np.sin(3 * x)]), "x,y")
        fitted = report(mercer, "fit", "train.csv", "-o", "m", "--model", "svr")
        assert fitted["epsilon"] == pytest.approx(0.05 * unit * np.sin(3 * x).std())
        assert fitted["validation_rmse"] < 0.05 * unit
        assert report(mercer, "score", "m", "train.csv")["r2"] > 0.99


def test_one_class_takes_every_column(mercer, table):
    fitted = report(mercer, "fit", "train.csv", "-o", "m", "--model", "oneclass", "--nu", "0.2")
    assert fitted["column_names"] == ["a", "b", "c", "y"]
    mercer.save("new.csv", np.vstack([table, table[0] + 50]), "a,b,c,y")
    inside = mercer.numbers("predict", "m", "new.csv")[:, 0]
    assert inside[-1] == -1
    assert np.mean(inside[:-1] == 1) >= 0.8
