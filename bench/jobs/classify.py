"""Classifiers with no tuning, against the grid search of LIBSVM's guide on scaled columns.

The error is the share of test rows misclassified. The grid is 550 fits: it takes hours on letter
and covtype.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from job import Array, Job, Work, data_path

import mercer

GRID = {"C": 2.0 ** np.arange(-5, 16, 2), "gamma": 2.0 ** np.arange(-15, 4, 2)}


@dataclass(frozen=True)
class Split:
    x: Any
    y: Array
    x_test: Any
    y_test: Array


def libsvm_files(training: str, test: str) -> tuple[Split]:
    from sklearn.datasets import load_svmlight_files

    paths = [data_path(f"classification/{name}") for name in (training, test)]
    x, y, x_test, y_test = load_svmlight_files(paths)
    return (Split(x.toarray(), y, x_test.toarray(), y_test),)


def table(name: str, target: int) -> tuple[Split]:
    """Every fourth row is for testing."""
    import pandas as pd

    x = pd.read_csv(data_path(name))
    y = x.pop(x.columns[target]).to_numpy()
    test = np.arange(len(y)) % 4 == 3
    return (Split(x[~test], y[~test], x[test], y[test]),)


def automatic(split: Split) -> Work:
    return partial(mercer.AutoKernelClassifier().fit, split.x, split.y)


def scaling() -> Any:
    """As svm-scale, after gaps are filled and text is made indicators."""
    from pandas import DataFrame
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, OneHotEncoder

    encoder = make_column_transformer(
        (OneHotEncoder(sparse_output=False), make_column_selector(dtype_exclude="number")),
        remainder=SimpleImputer(),
    )
    return make_pipeline(FunctionTransformer(DataFrame), encoder, MinMaxScaler((-1, 1)))


def grid_search(split: Split) -> Work:
    from sklearn.model_selection import GridSearchCV, StratifiedKFold
    from sklearn.pipeline import make_pipeline
    from sklearn.svm import SVC

    search = GridSearchCV(SVC(), GRID, cv=StratifiedKFold(5, shuffle=True, random_state=0))
    return partial(make_pipeline(scaling(), search).fit, split.x, split.y)


def error(model: Any, split: Split) -> float:
    return float(np.mean(model.predict(split.x_test) != split.y_test))


SETS: dict[str, Callable[[], tuple[Split]]] = {
    "penguins": partial(table, "messy/penguins.csv", 0),
    "svmguide1": partial(libsvm_files, "svmguide1", "svmguide1.t"),
    "satimage": partial(libsvm_files, "satimage.scale.gz", "satimage.scale.t.gz"),
    "letter": partial(libsvm_files, "letter.scale.gz", "letter.scale.t.gz"),
    "covtype": partial(table, "classification/covtype_15k.csv.gz", -1),
}
CONTESTANTS: dict[str, Callable[..., Work]] = {"Mercer": automatic, "LIBSVM's grid": grid_search}

JOBS = [
    Job(f"classify-{name}", f"Classifier with no tuning, {name}", data, CONTESTANTS, error, 20)
    for name, data in SETS.items()
]
