"""Whether a model still holds on new rows, in plain words."""

import math
from dataclasses import dataclass

from xlnn.analysis.drift import FEWEST_FOR_A_SHIFT, Drift, Performance, TestedClasses, find_drift
from xlnn.analysis.new_scores import NewScores
from xlnn.data.coding import Tested
from xlnn.model import Model
from xlnn.reading.labels import counted, in_words, listed, quoted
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
    if told is None and new.of_new_classes.any():
        holds = False
    figures = [*_figures(told), *_in_plain_figures(new, told.target)] if told else []
    sentences = [_headline(drift, told, new), *figures]
    if holds is False and not new.of_new_classes.any() and (name := _only_class(new)):
        holds = None
        sentences = [
            f"Every actual class here is {name}, so these rows cannot test the model. If an empty cell stands for "
            "another class, fill it in."
        ]
    sentences += [*_new_classes(new), *_shifts(drift)]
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
    if told is None and new.of_new_classes.any():
        return "The model knows none of these classes. Check their spelling, or add the rows to the table and train."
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
    if _error(told.new) > _MUCH_LARGER * _error(told.at_training) and not drift.of_new_groups:
        return "The error is larger than at training, but that may be chance. Score more rows to be sure."
    if told.new.rows < _FEW_ROWS:
        return f"The model still holds, as far as {counted(told.new.rows, 'row')} can show."
    return "The model still holds."


def _only_class(new: NewScores) -> str | None:
    """In quotes, the class that every row has, as in a list of only the customers who left."""
    classes = new.model.classes
    if classes is None or new.actual is None:
        return None
    found = set(classes.likeliest(new.actual[new.judged(0)]).tolist())
    return quoted(classes.names[found.pop()]) if len(found) == 1 else None


def _error(figures: Tested | TestedClasses) -> float:
    return figures.rmse if isinstance(figures, Tested) else figures.log_loss


def _figures(told: Performance) -> list[str]:
    now = _in_words(told.target, told.new)
    if told.at_training is None:
        return [f"{sentence}." for sentence, _ in now.values()]
    then = _in_words(told.target, told.at_training)
    return [
        f"{sentence}, against {then[name][1]} at training{': clearly worse' if name in told.worse else ''}."
        for name, (sentence, _) in now.items()
    ]


def _in_words(target: str, figures: Tested | TestedClasses) -> dict[str, tuple[str, str]]:
    """For each figure, a sentence and the figure alone."""
    if isinstance(figures, TestedClasses):
        right, guessed, loss = f"{figures.accuracy:.1%}", f"{figures.accuracy_of_guessing:.1%}", figures.log_loss
        return {
            "accuracy": (f"The model is right about {target} in {right} of the rows", right),
            "accuracy_of_guessing": (f"The commonest class alone would be right in {guessed}", guessed),
            "log_loss": (f"The error of the probabilities (log loss) is {in_words(loss)}", in_words(loss)),
        }
    error, bias, held = in_words(figures.rmse), _bias(figures.bias), f"{figures.coverage:.0%}"
    return {
        "rmse": (f"The typical error (RMSE) in {target} is {error}", error),
        "bias": (f"On average, the predictions are {bias}", bias),
        "coverage": (f"The {STATED_LEVEL:.0%} intervals hold {held} of the actual values", held),
    }


def _in_plain_figures(new: NewScores, output: str) -> list[str]:
    """Sentences on the figures that the model stores no training value of."""
    figures, classes = new.figures[output], new.model.classes
    if classes is None:
        words = "The average error is {mape:.1%} of the actual value, and {within_10:.0%} of the rows are within 10%."
        return [words.format_map(figures)] if math.isfinite(figures["mape"]) else []
    if len(classes.names) > 2 or math.isnan(figures["auc"]):
        return []
    name = quoted(classes.names[classes.of_interest])
    return [f"At a cut-off of 50%, it finds {figures['recall']:.0%} of the rows of {name}."]


def _new_classes(new: NewScores) -> list[str]:
    if not (cells := new.new_classes):
        return []
    rows, names = counted(len(cells), "row"), listed(dict.fromkeys(cells), 3)
    return [f"The summary leaves out {rows} with a class that the model never saw: {names}."]


def _bias(bias: float) -> str:
    return f"{in_words(abs(bias))} too {'low' if bias > 0 else 'high'}"


def _shifts(drift: Drift) -> list[str]:
    sentences = list(drift.shifts.values())[:_MOST_SHIFTS_TOLD]
    if others := list(drift.shifts)[_MOST_SHIFTS_TOLD:]:
        sentences.append(f"Also shifted: {listed(others, 8)}.")
    return sentences
