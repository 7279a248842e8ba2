"""Whether a model still holds on new rows, in plain words."""

from dataclasses import dataclass

from xlnn.analysis.drift import FEWEST_FOR_A_SHIFT, Drift, Performance, find_drift
from xlnn.analysis.new_scores import NewScores
from xlnn.model import Model
from xlnn.reading.labels import counted, in_words, listed
from xlnn.settings import Settings
from xlnn.training.fit import STATED_LEVEL

_FEW_ROWS = 20
_MUCH_LARGER = 1.5
_MOST_SHIFTS_TOLD = 2


@dataclass(frozen=True)
class Verdict:
    holds: bool | None
    """None without actual values, or without figures from training to set them beside."""
    shifted: list[str]
    """The names of the inputs that have shifted."""
    known_rows: int
    """How many of the rows are in the training table too. They are not judged."""
    targets: dict[str, dict[str, object]]
    """For each target: its figures `new` and `at_training`, and the names of those that are `worse`."""
    sentences: list[str]
    """The headline first."""

    def __str__(self) -> str:
        return " ".join(self.sentences)


def judge(model: Model, new: NewScores, settings: Settings) -> Verdict:
    drift, known = find_drift(model, new, settings), int(new.known.sum())
    # The words are about one target: the first that has become worse.
    told = max(drift.performances, key=lambda one: len(one.worse) > 0, default=None)
    holds = not told.worse if told and told.at_training else None
    sentences = [_headline(drift, told, new), *(_figures(told) if told else []), *_shifts(drift)]
    if told and drift.of_new_groups:
        sentences.append(f"The figures at training are for a known {settings.group}. A new one has a larger error.")
    if known:
        sentences.append(f"The summary leaves out {counted(known, 'row')} that the training table has too.")
    targets: dict[str, dict[str, object]] = {
        target: {"new": now._asdict(), "at_training": then._asdict() if then else None, "worse": list(worse)}
        for target, now, then, worse in drift.performances
    }
    return Verdict(holds, list(drift.shifts), known, targets, sentences)


def _headline(drift: Drift, told: Performance | None, new: NewScores) -> str:
    if told is None and new.known.any():
        return "These rows cannot test the model. Score rows that are not in the training table."
    if told is None and drift.shifts:
        return "These rows differ from the training rows, so the predictions may be less accurate."
    if told is None and len(new.x) < FEWEST_FOR_A_SHIFT:
        return "Add the actual values to see whether the model still holds."
    if told is None:
        return "No input shows a shift. Add the actual values to see whether the model still holds."
    if told.at_training is None:
        return "This model has no figures from training to compare with. Train it again to store them."
    if worse := [one.target for one in drift.performances if one.worse]:
        return f"The model no longer holds for {listed(worse, 3)}. Add these rows to the table, and train again."
    if told.new.rmse > _MUCH_LARGER * told.at_training.rmse and not drift.of_new_groups:
        return "The error is larger than at training, but that may be chance. Score more rows to be sure."
    if told.new.rows < _FEW_ROWS:
        return f"The model still holds, as far as {counted(told.new.rows, 'row')} can show."
    return "The model still holds."


def _figures(told: Performance) -> list[str]:
    now, then = told.new, told.at_training
    sentences = {
        "rmse": f"The typical error (RMSE) in {told.target} is {in_words(now.rmse)}",
        "bias": f"On average, the predictions are {_bias(now.bias)}",
        "coverage": f"The {STATED_LEVEL:.0%} intervals hold {now.coverage:.0%} of the actual values",
    }
    if then is None:
        return [f"{sentence}." for sentence in sentences.values()]
    before = {"rmse": in_words(then.rmse), "bias": _bias(then.bias), "coverage": f"{then.coverage:.0%}"}
    return [
        f"{sentence}, against {before[name]} at training{': clearly worse' if name in told.worse else ''}."
        for name, sentence in sentences.items()
    ]


def _bias(bias: float) -> str:
    return f"{in_words(abs(bias))} too {'low' if bias > 0 else 'high'}"


def _shifts(drift: Drift) -> list[str]:
    sentences = list(drift.shifts.values())[:_MOST_SHIFTS_TOLD]
    if others := list(drift.shifts)[_MOST_SHIFTS_TOLD:]:
        sentences.append(f"Also shifted: {listed(others, 8)}.")
    return sentences
