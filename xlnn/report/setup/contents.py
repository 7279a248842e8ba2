"""What NN_Setup holds, and the labels by which its writer and its reader agree."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

from xlnn.address import Area
from xlnn.data.names import DIRECTIONS
from xlnn.data.roles import Role
from xlnn.report.render.blocks import Formula, Plain
from xlnn.settings import DECLARED

ROLES: tuple[Role, ...] = get_args(Role)
FORMAT = 1
FORMAT_LABEL = "Setup format"
WRITTEN_FOR_LABEL = "Written for the model"
MODEL_CELL = "xlnn_model"
"""A hidden name of the cell that names the model, for the add-in's VBA."""
DIRECTION = "Direction"
COLUMN_HEADINGS = ("Column", "Role", "Coding", "Low", "High", "Simulate from", "Simulate to", DIRECTION)
PER_COLUMN = {"coding": slice(2, 5), "bounds": slice(5, 7)}
"""The settings that have their values in the table of columns, and under which of its headings."""
SETTING_HEADINGS = ("Setting", "Value", "Default", "What it does")
VALUE = SETTING_HEADINGS[1]
MAIN_SETTINGS = ("effort", "partition", "interval_level", "new_data", "refit", "model")
"""The settings that are not folded away."""
COLUMNS_TITLE, MAIN_TITLE = "What each column is for", "Main choices"
MORE_TITLE = "More settings, which can all stay as they are. To open a group, click its + in the left margin."
HINTS_TITLE, NOTES_TITLE = "Expression hints", "Your notes"
TITLES = {
    "Data": "Data: where the table is, how it is read, and how its rows are split",
    "Scoring": "Scoring: which results to show, and limits for the output",
    "Simulation": "Simulation: made-up rows that resemble yours",
    "Forecast": "Forecast: how far ahead, and in what steps",
    "Explain": "Explain: why a row gets its prediction",
    "Optimize": "Optimize: the inputs that give the best prediction",
    "Importance": "Importance: which inputs matter",
    "Cross-validation": "Cross-validation: a steadier measure of the error",
    "Search": "Search: networks of many sizes",
    "Network": "Network: the method, and a network of your own design",
    "Training": "Training: how a network of your own design learns",
    "Stopping": "Stopping: when training ends",
}
"""Of the groups of settings, in the sheet's order."""

_CELL_OF_THE_TABLES = re.compile(r"(?<![\w.!:$])\$?[A-J](\$?\d+\b(?![(!])|:\$?[A-Z])")


@dataclass(frozen=True)
class Setup:
    values: dict[str, Any] = field(default_factory=dict)
    """The parsed settings that the user chose. A blank seed is None. The roles are apart."""
    roles: dict[str, Role | None] = field(default_factory=dict)
    """By heading, in the table's order. None leaves the role to be proposed."""
    notes: list[list[Plain]] = field(default_factory=list)
    """Rows that the user typed between the settings."""
    formulas: dict[tuple[str, str], Formula] = field(default_factory=dict)
    """Those that the user typed into yellow cells, by the label of the row and the heading of the column."""
    role_cells: dict[str, Area] = field(default_factory=dict)
    """Where the roles stood when the sheet was read."""
    setting_cells: dict[str, Area] = field(default_factory=dict)
    """Where the values stood."""
    written_for: str | None = None
    """The model that the sheet named when xlnn last wrote it. The user may have typed another name since."""
    directions: dict[str, str | None] = field(default_factory=dict)
    """By heading: rises or falls, the setting that names the column. Among edits, None is a cell that was cleared."""
    direction_cells: dict[str, Area] = field(default_factory=dict)

    @property
    def model(self) -> str:
        return str(self.values.get("model", filled_in("model")))

    def changed(self, changes: Mapping[str, Any]) -> "Setup":
        """`changes` are parsed values, of which None clears one. `rises` and `falls` are spelled as headings."""
        values = {
            key: value
            for key, value in (self.values | dict(changes)).items()
            if key not in DIRECTIONS and (value not in (None, {}) or key == "seed")
        }
        kept = {name: its for name, its in self.directions.items() if its not in changes}
        given = {name: key for key in DIRECTIONS for name in changes.get(key) or ()}
        return replace(self, values=values, directions=kept | given)

    def for_columns(self, headings: Sequence[str], now: Mapping[str, str]) -> "Setup":
        """With a row for each heading. `now` has the heading of each column that stays."""
        per_column = {
            key: {now[name]: parts for name, parts in self.values.get(key, {}).items() if name in now}
            for key in PER_COLUMN
        }
        formulas = {
            (label if heading == VALUE else now[label], heading): formula
            for (label, heading), formula in self.formulas.items()
            if heading == VALUE or label in now
        }
        roles = dict.fromkeys(headings) | {now[name]: self.roles[name] for name in now}
        directions = {now[name]: its for name, its in self.directions.items() if name in now}
        cells = {now[name]: cell for name, cell in self.direction_cells.items() if name in now}
        return replace(
            self.changed(per_column), roles=roles, formulas=formulas, directions=directions, direction_cells=cells
        )

    def choices(self) -> dict[str, Any]:
        """The values but for those that a new sheet has anyway."""
        return {key: value for key, value in self.values.items() if not is_filled_in(key, value)}

    def says_the_same(self, other: "Setup") -> bool:
        alike = self.choices() == other.choices() and self.directions == other.directions
        return alike and list(self.roles.items()) == list(other.roles.items())

    def movable_formula(self, label: str, heading: str) -> Formula | None:
        """The formula of that cell, if it stays right when the rows of the sheet move."""
        formula = self.formulas.get((label, heading))
        outside_texts = formula and re.sub(r"\"[^\"]*\"|'[^']*'", "_", formula.text)
        return formula if outside_texts and not _CELL_OF_THE_TABLES.search(outside_texts) else None

    def unmovable_formulas(self) -> list[str]:
        return [label for label, heading in self.formulas if not self.movable_formula(label, heading)]


def filled_in(key: str) -> Any:
    """A default that depends on the method is not filled in, or it would stay behind when the method changes."""
    return None if DECLARED[key].by_method else DECLARED[key].default


def is_filled_in(key: str, value: object) -> bool:
    return bool(value == filled_in(key))
