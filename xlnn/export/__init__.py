"""The model as formulas, programs and files for other tools."""

from collections.abc import Callable

from xlnn.export.pmml import pmml_document
from xlnn.export.programs import html, javascript, python
from xlnn.export.weights import weights_csv
from xlnn.model import Model

EXPORTS: dict[str, Callable[[Model], str]] = {
    "html": html,
    "js": javascript,
    "python": python,
    "pmml": pmml_document,
    "weights": weights_csv,
}
"""Each gives the text of a file, to be saved as UTF-8."""
SUFFIXES = {"workbook": ".xlsx", "html": ".html", "js": ".js", "python": ".py", "pmml": ".pmml", "weights": ".csv"}
