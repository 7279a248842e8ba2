"""Format version 1, which release 1.0 stored, and how its tables become those of today's format."""

from xlnn.report.stored import format as form

_ADDED: dict[str, form.Row] = {
    form.INPUTS.title: {"Role": "", "Unit": "", "Mean": 0.0, "Deviation": 0.0},
    form.TARGETS.title: {"Low": form.NONE, "High": form.NONE, "Class": "", "Unit": "", "Exact class": ""},
    form.MEMBERS.title: {"Gate": 0},
    form.LEVELS.title: {"Value as text": ""},
}
"""The columns that version 1 lacks, with what it means for them."""
_INTERVALS = form.INTERVALS._replace(
    columns={"Coverage": form.NUMBER, "Target": form.NUMBER, "Multiplier": form.EITHER}
)


def _without_added(table: form.StoredTable) -> form.StoredTable:
    added = _ADDED.get(table.title, {})
    return table._replace(columns={heading: kind for heading, kind in table.columns.items() if heading not in added})


VERSION_1 = [
    *map(
        _without_added, [form.INPUTS, form.TARGETS, form.FACTS, form.MEMBERS, form.LAYERS, form.LEVELS, form.FEATURES]
    ),
    _INTERVALS,
]
"""The tables between Model and the weights, which have not changed."""


def from_version_1(old: form.Tables) -> form.Tables:
    new: form.Tables = {table.title: [] for table in form.LISTED}
    for title, rows in old.items():
        new[title] = [row | _ADDED.get(title, {}) for row in rows]
    new[form.MODEL.title].append({"Item": "Link", "Value": "linear"})
    # The one spread was the last member, and reached equally far to both sides.
    member = len(old[form.MEMBERS.title])
    new[form.INTERVALS.title] = [
        row | {"Member": member, "Below": row["Multiplier"], "Above": row["Multiplier"]}
        for row in old[form.INTERVALS.title]
    ]
    return new
