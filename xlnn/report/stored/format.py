"""Version 2 of the stored model: its tables, and what each of their columns holds. See docs/stored-model.md."""

from typing import Any, NamedTuple

VERSION = 2
NUMBER, EITHER = (float, int), (float, int, str)
NONE = "none"
"""In place of a limit that is infinite, or a number that is not known."""
END = "End of the stored model"
SPREAD = "Spread"
"""In place of Neuron, over the weights of the intervals, so that start_from passes them over."""
WIDTH = 200
"""The most weights in a row. A wider layer goes on in further tables, since programs read a sheet as a rectangle."""
ROWS_AROUND = 4
"""A table's title, headings and check sums, and the empty row after it."""

Row = dict[str, Any]
"""A row's cells by their headings."""
Tables = dict[str, list[Row]]
"""The rows of each table, by its title."""


class StoredTable(NamedTuple):
    title: str
    counts: str
    """The heading of the first column, which numbers the rows."""
    columns: dict[str, type | tuple[type, ...]]

    @property
    def headings(self) -> list[str]:
        return [self.counts, *self.columns]

    def place(self, heading: str) -> int:
        """A column's position, from 1, as INDEX takes it."""
        return self.headings.index(heading) + 1


MODEL = StoredTable("Model", "No.", {"Item": str, "Value": EITHER})
MODEL_ITEMS = ("Format version", "Stamp", "A gap", "An unknown level", "A lone dash", "Link")
INPUTS = StoredTable(
    "Inputs",
    "Input",
    {"Name": str, "Kind": str}
    | dict.fromkeys(["Lowest", "Highest", "Fill", "Rest of fill"], NUMBER)
    | {"NA is": str, "Role": str, "Unit": str, "Mean": NUMBER, "Deviation": NUMBER, "Exact name": str},
)
TARGETS = StoredTable(
    "Targets",
    "Target",
    {
        "Name": str,
        "Kind": str,
        "Center": NUMBER,
        "Scale": NUMBER,
        "Low": EITHER,
        "High": EITHER,
        **dict.fromkeys(["Class", "Unit", "Exact name", "Exact class"], str),
    },
)
TESTED_FIGURES = ("Rows", "RMSE", "Mean error", "Deviation", "Coverage")
TESTED = StoredTable("Errors on held-out rows", "No.", dict.fromkeys(["Target", *TESTED_FIGURES], EITHER))
FACTS = StoredTable("Origin", "No.", dict.fromkeys(["Fact", "Value", "Exact fact", "Exact value"], str))
MEMBERS = StoredTable(
    "Members", "Member", {"Gives": str, "Share": NUMBER, "First layer": NUMBER, "Layers": NUMBER, "Gate": NUMBER}
)
LAYERS = StoredTable(
    "Layers",
    "Layer",
    {"Activation": str, "Member": NUMBER, "Incoming": NUMBER, "Neurons": NUMBER, "Row in weights": NUMBER},
)
LEVELS = StoredTable(
    "Levels",
    "No.",
    {"Level": str, "Input": NUMBER, "Number": NUMBER, "Value": EITHER, "Value as text": EITHER, "Exact level": str},
)
GAP_CODES = StoredTable("Gap codes", "No.", {"Code": EITHER, "Input": NUMBER, "Target": NUMBER, "Exact code": str})
FEATURES = StoredTable(
    "Coded inputs",
    "Coded input",
    {"Shape": str}
    | dict.fromkeys(["Input", "Center", "Rest of center", "Scale"], NUMBER)
    | {"Low": EITHER, "High": EITHER, "Average": NUMBER},
)
INTERVALS = StoredTable(
    "Intervals", "No.", {"Member": NUMBER, "Coverage": NUMBER, "Target": NUMBER, "Below": EITHER, "Above": EITHER}
)
LISTED = [INPUTS, TARGETS, TESTED, FACTS, MEMBERS, LAYERS, LEVELS, GAP_CODES, FEATURES, INTERVALS]
"""The tables that follow Model. After them come the typical rows, and then the weights."""
NAMED = {
    "Model": MODEL,
    "Inputs": INPUTS,
    "Targets": TARGETS,
    "Members": MEMBERS,
    "Layers": LAYERS,
    "Levels": LEVELS,
    "Codes": GAP_CODES,
    "Coded": FEATURES,
    "Intervals": INTERVALS,
}


def range_name(model_name: str, part: str) -> str:
    """The defined name through which formulas reach the rows of one table, or all the tables of Weights."""
    return f"{model_name}_Stored_{part}"


def typical_tables(inputs: int) -> list[tuple[StoredTable, range]]:
    """Each table of the typical rows, with the positions of its inputs."""
    tables = []
    for start in range(0, inputs, WIDTH):
        part = range(start, min(start + WIDTH, inputs))
        title = f"Typical rows, from input {start + 1}" if start else "Typical rows"
        tables.append((StoredTable(title, "No.", {f"Input {at + 1}": EITHER for at in part}), part))
    return tables


def parts(incoming: int) -> list[range]:
    """The columns of each table of a layer. The bias is the one after the incoming weights."""
    return [range(start, min(start + WIDTH, incoming + 1)) for start in range(0, incoming + 1, WIDTH)]


def weights_title(layer: int, member: int, first: bool, radial: bool, part: range) -> str:
    source = "coded inputs" if first else f"neurons of layer {layer - 1}"
    holds = "centres among" if radial else "weights from"
    return f"Layer {layer} (member {member}): {holds} the {source}" + (", continued" if part.start else "")
