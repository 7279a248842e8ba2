"""NNP_Optimize: the question, the answers side by side, and the real row that is nearest to each."""

from collections.abc import Callable

import numpy as np

from xlnn.analysis.decisions.optimize import Answers
from xlnn.analysis.new_scores import interval_headings
from xlnn.analysis.scores import prediction_heading
from xlnn.analysis.simulation.run import as_cells
from xlnn.arrays import Floats
from xlnn.data.dataset import Variable
from xlnn.model import Model
from xlnn.reading.dates import date_text
from xlnn.reading.labels import in_words
from xlnn.report.render.blocks import Block, Cell, Column, Plain, Sheet, Table, Text
from xlnn.report.render.looks import DATE_TIME, amount_format, format_of, number_format
from xlnn.report.results.blocks.studies import bullets, opening
from xlnn.settings import Settings

_ABOUT = (
    "Every answer is near one of your real rows, since the model cannot be trusted far from them. The answers differ "
    "clearly from each other. A search favours rows where the model errs in the hoped-for direction, so try an answer "
    "before you rely on it."
)


def optimize_summary(model: Model, answers: Answers, settings: Settings) -> list[str]:
    target, scored = model.targets[0], answers.scored
    say = in_words if settings.objective else _spelling(target)
    best = say(answers.objective[0])
    what = "value of the objective" if settings.objective else f"predicted {target.name}"
    if isinstance(settings.goal, str):
        sentences = [f"The {'highest' if settings.goal == 'max' else 'lowest'} {what} that was found is {best}."]
    else:
        sentences = [f"The {what} that comes nearest to {say(settings.goal)} is {best}."]
    for at, target in enumerate(model.targets[:3]):
        predicted, lower, upper = (
            _spelling(target)(values[0, at]) for values in (scored.predicted, scored.lower, scored.upper)
        )
        sentences.append(
            f"For that answer, {target.name} is predicted at {predicted}, with a {settings.interval_level:.0%} "
            f"interval from {lower} to {upper}."
        )
    if answers.best_real is None:
        return [*sentences, "None of your real rows has the fixed values and meets the constraints."]
    position, value = answers.best_real
    return [
        *sentences,
        f"By the model, the best real row that qualifies is record {position + 1}, at {say(value)}.",
    ]


def _spelling(target: Variable) -> Callable[[float], str]:
    return (lambda day: date_text(round(day))) if target.kind == "date" else in_words


def optimize_sheet(model: Model, answers: Answers, settings: Settings) -> Sheet:
    real, scored, lines = answers.real, answers.scored, _input_lines(model, answers.x)
    if settings.objective:
        lines.append(("Objective", _strong(answers.objective, number_format(answers.objective))))
    near, at_nearest = real.x[answers.nearest], []
    for at, target in enumerate(model.targets):
        looks = amount_format(target, scored.predicted[:, at])
        lower, upper = interval_headings(target.name, len(model.targets), settings.interval_level)
        lines.append((prediction_heading(target.name), _strong(scored.predicted[:, at], looks)))
        lines += [(lower, _cells(scored.lower[:, at], looks)), (upper, _cells(scored.upper[:, at], looks))]
        at_nearest.append((prediction_heading(target.name), _cells(model.predict(near)[:, at], looks)))
        at_nearest.append((f"Actual {target.name}", _cells(real.y[answers.nearest, at], looks)))
    nearest = [("Record ID", _cells(answers.nearest.astype(float) + 1, "0")), *_input_lines(model, near), *at_nearest]
    asked = {
        "Goal": settings.goal if isinstance(settings.goal, str) else f"{settings.goal:.15g}",
        "Objective": settings.objective or "the prediction",
        "Constraints": settings.constraints or "none",
        "Fixed": settings.fixed or "none",
    }
    notes = [*answers.notes, *(f"Answer {at}: {note}" for at, note in enumerate(scored.notes, 1) if note)]
    blocks: list[Block] = [
        *opening(optimize_summary(model, answers, settings)),
        _side_by_side("The best answers", lines),
        Text(_ABOUT, "note"),
        _side_by_side("The real row that is nearest to each", nearest),
        *bullets(
            "The question, which is set under Optimize on the setup sheet", [f"{k}: {v}" for k, v in asked.items()]
        ),
        *bullets("Notes", notes),
    ]
    return Sheet(f"{settings.model}_Optimize", "The best inputs", blocks)


def _input_lines(model: Model, x: Floats) -> list[tuple[str, list[Cell]]]:
    def line(item: Variable, values: Floats) -> list[Cell]:
        looks = DATE_TIME if item.kind == "date" and (values % 1 > 0).any() else format_of(item)
        return [Cell(value, looks) for value in as_cells(item, values)]

    return [(item.name, line(item, values)) for item, values in zip(model.coding.inputs, x.T, strict=True)]


def _cells(values: Floats, looks: str) -> list[Cell]:
    return [Cell(value, looks) for value in values.tolist()]


def _strong(values: Floats, looks: str) -> list[Cell]:
    return [Cell(value, looks, "strong") for value in values.tolist()]


def _side_by_side(title: str, lines: list[tuple[str, list[Cell]]]) -> Table:
    """A column for each answer, so that one can be copied into the calculator."""
    labels: list[Plain] = [label for label, _ in lines]
    answers = np.array([cells for _, cells in lines], object).T
    columns = [Column(f"Answer {at}", list(cells), width=15, align="right") for at, cells in enumerate(answers, 1)]
    return Table([Column("", labels, style="label"), *columns], title)
