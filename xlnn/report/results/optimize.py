"""NNP_Optimize: the question, the answers side by side, and the real row that is nearest to each."""

from collections.abc import Callable

import numpy as np

from xlnn.analysis.decisions.optimize import Answers
from xlnn.analysis.new_scores import NewScores, interval_headings
from xlnn.analysis.scores import prediction_heading, probability_heading
from xlnn.analysis.simulation.columns import as_cells, result_columns
from xlnn.arrays import Floats
from xlnn.data.dataset import Variable
from xlnn.model import Model
from xlnn.reading.labels import as_percent, in_words, quoted
from xlnn.report.render.blocks import Block, Cell, Column, Fold, Plain, Sheet, Table, Text
from xlnn.report.render.looks import DATE_TIME, GENERAL, PERCENT, amount_format, format_of, number_format
from xlnn.report.results.blocks.studies import bullets, opening, spelling
from xlnn.settings import Settings

_Line = tuple[str, list[Cell]]
"""A label, and a cell for each answer."""

_ABOUT = (
    "Every answer is near one of your real rows, since the model cannot be trusted far from them. The answers differ "
    "clearly from each other. A search favours rows where the model errs in the hoped-for direction, so try an answer "
    "before you rely on it."
)


def optimize_summary(model: Model, answers: Answers, settings: Settings) -> list[str]:
    say: Callable[[float], str]
    if answers.of_class is not None:
        what, say = f"probability of {quoted(answers.of_class)}", _percent
    elif settings.objective:
        what, say = "value of the objective", in_words
    else:
        what, say = f"predicted {model.targets[0].name}", spelling(model.targets[0])
    best = say(answers.objective[0])
    if isinstance(settings.goal, str):
        sentences = [f"The {'highest' if settings.goal == 'max' else 'lowest'} {what} that was found is {best}."]
    else:
        sentences = [f"The {what} that comes nearest to {say(settings.goal)} is {best}."]
    sentences += _of_the_first(model, answers.scored, settings.interval_level)
    if answers.best_real is None:
        return [*sentences, "None of your real rows has the fixed values and meets the constraints."]
    position, value = answers.best_real
    return [*sentences, f"By the model, the best real row that qualifies is record {position + 1}, at {say(value)}."]


def _percent(number: float) -> str:
    return f"{number:.1%}"


def _of_the_first(model: Model, scored: NewScores, level: float) -> list[str]:
    """What the model predicts for the best answer."""
    if classes := model.text_classes:
        likeliest = quoted(classes.names[classes.likeliest(scored.predicted)[0]])
        return [f"For that answer, {model.targets[0].name} is most likely {likeliest}."]
    sentences = []
    for at, target in enumerate(model.targets[:3]):
        predicted, lower, upper = (
            spelling(target)(its[0, at]) for its in (scored.predicted, scored.lower, scored.upper)
        )
        sentences.append(
            f"For that answer, {target.name} is predicted at {predicted}, with a {as_percent(level)} interval from "
            f"{lower} to {upper}."
        )
    return sentences


def optimize_sheet(model: Model, answers: Answers, settings: Settings) -> Sheet:
    scored, near = answers.scored, answers.real.x[answers.nearest]
    lines = []
    if settings.objective and answers.of_class is None:
        lines.append(("Objective", _cells(answers.objective, number_format(answers.objective), "strong")))
    nearest = [("Record ID", _cells(answers.nearest.astype(float) + 1, "0"))]
    if model.gives_classes:
        of_answers, of_nearest = _class_lines(model, answers, model.predict(near))
    else:
        of_answers, of_nearest = _amount_lines(model, answers, model.predict(near), settings.interval_level)
    lines += [*of_answers, *_input_lines(model, answers.x)]
    nearest += [*of_nearest, *_input_lines(model, near)]
    objective = settings.objective or "the prediction"
    if answers.of_class is not None:
        objective = probability_heading(answers.of_class)
    asked = {
        "Goal": settings.goal if isinstance(settings.goal, str) else f"{settings.goal:.15g}",
        "Objective": objective,
        "Constraints": settings.constraints or "none",
        "Fixed": settings.fixed or "none",
    }
    notes = [*answers.notes, *(f"Answer {at}: {note}" for at, note in enumerate(scored.notes, 1) if note)]
    blocks: list[Block] = [
        *opening(optimize_summary(model, answers, settings)),
        _side_by_side("The best answers", lines),
        Text(_ABOUT, "note"),
        *bullets(
            "The question, which is set under Optimize on the setup sheet", [f"{k}: {v}" for k, v in asked.items()]
        ),
        *bullets("Notes", notes),
        Fold("The real row that is nearest to each answer", [_side_by_side(None, nearest)]),
    ]
    return Sheet(f"{settings.model}_Optimize", "The best inputs", blocks)


def _amount_lines(model: Model, answers: Answers, near: Floats, level: float) -> tuple[list[_Line], list[_Line]]:
    """For the answers, and for the real rows that are nearest to them. `near` has those rows' predictions."""
    scored, own, nearest = answers.scored, [], []
    for at, target in enumerate(model.targets):
        looks = amount_format(target, scored.predicted[:, at])
        lower, upper = interval_headings(target.name, len(model.targets), level)
        own.append((prediction_heading(target.name), _cells(scored.predicted[:, at], looks, "strong")))
        own += [(lower, _cells(scored.lower[:, at], looks)), (upper, _cells(scored.upper[:, at], looks))]
        nearest.append((prediction_heading(target.name), _cells(near[:, at], looks)))
        nearest.append((f"Actual {target.name}", _cells(answers.real.y[answers.nearest, at], looks)))
    return own, nearest


def _class_lines(model: Model, answers: Answers, near: Floats) -> tuple[list[_Line], list[_Line]]:
    """As `_amount_lines`. If the objective is one class's probability, no other probability is shown."""

    def lines(predicted: Floats, style: str | None = None) -> list[_Line]:
        (heading, output, likeliest), *probabilities = result_columns(model.targets, predicted)
        if answers.of_class is not None:
            probabilities = [its for its in probabilities if its.heading == probability_heading(answers.of_class)]
        shown = [(name, _cells(values, PERCENT, style)) for name, _, values in probabilities]
        return [*shown, (heading, [Cell(value, GENERAL) for value in as_cells(output, likeliest)])]

    actual = lines(answers.real.y[answers.nearest])[-1][1]
    return lines(answers.scored.predicted, "strong"), [*lines(near), (f"Actual {model.targets[0].name}", actual)]


def _input_lines(model: Model, x: Floats) -> list[_Line]:
    def line(item: Variable, values: Floats) -> list[Cell]:
        looks = DATE_TIME if item.kind == "date" and (values % 1 > 0).any() else format_of(item)
        return [Cell(value, looks) for value in as_cells(item, values)]

    return [(item.name, line(item, values)) for item, values in zip(model.coding.inputs, x.T, strict=True)]


def _cells(values: Floats, looks: str, style: str | None = None) -> list[Cell]:
    return [Cell(value, looks, style) for value in values.tolist()]


def _side_by_side(title: str | None, lines: list[_Line]) -> Table:
    """A column for each answer, so that one can be copied into the calculator."""
    labels: list[Plain] = [label for label, _ in lines]
    answers = np.array([cells for _, cells in lines], object).T
    columns = [Column(f"Answer {at}", list(cells), width=15, align="right") for at, cells in enumerate(answers, 1)]
    return Table([Column("", labels, style="label"), *columns], title)
