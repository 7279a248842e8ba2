"""The blank template and the examples, each a data sheet with its NN_Setup."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from xlnn.hosts.file import FileHost
from xlnn.jobs.on_files import import_table
from xlnn.jobs.output_file import fresh_workbook
from xlnn.jobs.workspace import Workspace
from xlnn.jobs.workspace.source import table_in_file
from xlnn.report.catalogue import SETUP
from xlnn.report.render.blocks import Sheet, Text
from xlnn.report.setup.contents import Setup
from xlnn.report.setup.sheet import setup_sheet
from xlnn.settings import Settings


class Example(NamedTuple):
    about: tuple[str, ...]
    settings: Mapping[str, object]
    job: str = "run"
    """The command that it is meant for."""


EXAMPLES = {
    "houses": Example(
        (
            "What does a house sell for? Press Train, read NNP_Output, and try a house of your own on NNP_Formula.",
            "932 sales in and around Sacramento, California, in May 2008, as reported by the Sacramento Bee. "
            "The data come from SpatialKey's samples, by way of the R package modeldata (MIT licence).",
        ),
        {"target": "Price", "expression": "[@Price]/[@[Square feet]]"},
    ),
    "sales": Example(
        (
            "How much ice cream will three shops sell next year? The last rows of Data hold the planned prices and "
            "promotions. Press Forecast, and read NNP_Forecast. Then change the plan, and press it again.",
            "These numbers are made up, with a season, a trend, an effect of price and promotion, and chance.",
        ),
        {"target": "Tubs sold", "time": "Month", "group": "Shop"},
        "forecast",
    ),
    "churn": Example(
        (
            "Which customers of a phone company will leave? Press Train, read NNP_Output, and try a cut-off of your "
            "own on NNP_TestScore.",
            "2,000 artificial customers, made to resemble real ones, from the churn table of the MLC++ library, by way "
            "of the R package modeldata (MIT licence).",
        ),
        {"target": "Left"},
    ),
    "ozone": Example(
        (
            "A small network set up by hand, on a table with gaps. The simulation asks how often ozone passes 70 ppb.",
            "Daily air quality in New York, May to September 1973, from the New York State Department of Conservation "
            "and the National Weather Service (Chambers and others, 1983), by way of R's datasets package.",
        ),
        {
            "target": "Ozone",
            "hidden": "3",
            "partition": "70/30",
            "upper_limit": 70,
            "expression": "IF([@Ozone]>70,1,0)",
        },
    ),
    "parity": Example(
        ("Backpropagation learns whether an odd number of three switches is on. No straight line can.",),
        {
            "target": "Parity",
            "partition": "none",
            "method": "backprop",
            "hidden": "4",
            "output_activation": "sigmoid",
            "learning_rate": 0.8,
            "acceptable_error": 0.05,
            "epochs": 20_000,
            "patience": 0,
            "min_change": 0,
            "min_null_ratio": 0,
        },
    ),
}
BLANK = "blank"


def write_example(name: str, path: Path, overwrite: bool = False) -> None:
    with fresh_workbook(path, overwrite) as draft:
        _write(name, FileHost(None, draft))


def _write(name: str, host: FileHost) -> None:
    if name == BLANK:
        about = ["Paste your table on the sheet Data, with one row of headings. Then press Set Up, and then Train."]
        sheets = [Sheet("Data", None, []), setup_sheet(SETUP, Setup({"sheet": "Data"}), {})]
    else:
        table = table_in_file(Path(__file__).parent / "example_data" / f"{name}.csv", None, None)
        imported = import_table(host, "Data", table, Settings())
        about = list(EXAMPLES[name].about)
        sheets = [imported.sheet, Workspace(host, EXAMPLES[name].settings, imported, setting_up=True).setup_sheet()]
    intro = Sheet(
        "About", f"xlnn example: {name}", [Text(about[0], "lead"), *(Text(text, "note") for text in about[1:])]
    )
    host.write([replace(intro, links={"Data": "Data", "Setup": SETUP}), *sheets], "About")
