"""Neural networks for Excel."""

from importlib import import_module
from typing import TYPE_CHECKING

from xlnn.problems import Notice, Problem

if TYPE_CHECKING:
    from xlnn.api import compare, crossvalidate, explore, fit, forecast, load, run, run_job, search, subsets, train
    from xlnn.api.estimators import XlnnClassifier as XlnnClassifier
    from xlnn.api.estimators import XlnnRegressor as XlnnRegressor
    from xlnn.api.models import Predictor
    from xlnn.api.trained import Fit

    __version__: str

# Without the estimators, so that `from xlnn import *` needs no scikit-learn.
__all__ = [
    "Fit",
    "Notice",
    "Predictor",
    "Problem",
    "compare",
    "crossvalidate",
    "explore",
    "fit",
    "forecast",
    "load",
    "run",
    "run_job",
    "search",
    "subsets",
    "train",
]


def __getattr__(name: str) -> object:
    """The Python interface needs pandas, for which the command and the add-in should not wait."""
    if name == "__version__":
        return import_module("importlib.metadata").version("xlnn")
    if name in ("XlnnClassifier", "XlnnRegressor"):
        return getattr(import_module("xlnn.api.estimators"), name)
    if name not in __all__:
        raise AttributeError(f"module 'xlnn' has no attribute {name!r}")
    return getattr(import_module("xlnn.api"), name)
