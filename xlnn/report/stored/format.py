"""Version 1 of the stored model: its tables, and what each of their columns holds. See docs/stored-model.md."""

from typing import NamedTuple

VERSION = 1
NUMBER, EITHER = (float, int), (float, int, str)
NO_LIMIT = "none"
END = "End of the stored model"
SPREAD = "Spread"
"""In place of Neuron, over the weights of the intervals, so that start_from passes them over."""
WIDTH = 200
"""The most weights in a row. A wider layer goes on in further tables, since programs read a sheet as a rectangle."""
ROWS_AROUND = 4
"""A table's title, headings and check sums, and the empty row after it."""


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
MODEL_ITEMS = ("Format version", "Stamp", "A gap", "An unknown level", "A lone dash")
INPUTS = StoredTable(
    "Inputs",
    "Input",
    {"Name": str, "Kind": str}
    | dict.fromkeys(["Lowest", "Highest", "Fill", "Rest of fill"], NUMBER)
    | {"NA is": str, "Exact name": str},
)
TARGETS = StoredTable(
    "Targets", "Target", {"Name": str, "Kind": str, "Center": NUMBER, "Scale": NUMBER, "Exact name": str}
)
FACTS = StoredTable("Origin", "No.", dict.fromkeys(["Fact", "Value", "Exact fact", "Exact value"], str))
MEMBERS = StoredTable("Members", "Member", {"Gives": str, "Share": NUMBER, "First layer": NUMBER, "Layers": NUMBER})
LAYERS = StoredTable(
    "Layers",
    "Layer",
    {"Activation": str, "Member": NUMBER, "Incoming": NUMBER, "Neurons": NUMBER, "Row in weights": NUMBER},
)
LEVELS = StoredTable(
    "Levels", "No.", {"Level": str, "Input": NUMBER, "Number": NUMBER, "Value": EITHER, "Exact level": str}
)
FEATURES = StoredTable(
    "Coded inputs",
    "Coded input",
    {"Shape": str}
    | dict.fromkeys(["Input", "Center", "Rest of center", "Scale"], NUMBER)
    | {"Low": EITHER, "High": EITHER, "Average": NUMBER},
)
INTERVALS = StoredTable("Intervals", "No.", {"Coverage": NUMBER, "Target": NUMBER, "Multiplier": EITHER})
NAMED = {
    "Model": MODEL,
    "Inputs": INPUTS,
    "Targets": TARGETS,
    "Members": MEMBERS,
    "Layers": LAYERS,
    "Levels": LEVELS,
    "Coded": FEATURES,
}


def range_name(prefix: str, part: str) -> str:
    """The defined name through which formulas reach the rows of one table, or all the tables of Weights."""
    return f"{prefix}_Stored_{part}"


def parts(incoming: int) -> list[range]:
    """The columns of each table of a layer. The bias is the one after the incoming weights."""
    return [range(start, min(start + WIDTH, incoming + 1)) for start in range(0, incoming + 1, WIDTH)]


def weights_title(layer: int, member: int, first: bool, part: range) -> str:
    source = "coded inputs" if first else f"neurons of layer {layer - 1}"
    return f"Layer {layer} (member {member}): weights from the {source}" + (", continued" if part.start else "")
