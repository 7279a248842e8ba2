"""How good a model is, in plain words, and what would make it better."""

import math
from collections.abc import Mapping

from xlnn.analysis.baselines import NETWORK
from xlnn.analysis.scores import Figures
from xlnn.output_kind import Classes
from xlnn.reading.dates import date_text
from xlnn.reading.labels import counted, in_words
from xlnn.report.results.class_verdict import what_it_finds
from xlnn.training.fit import Fitted

ByRival = Mapping[str, Mapping[str, Figures]]
"""By partition, the figures of the network, of the regression and of guessing, in that order."""

_SAME = 0.03
"""Errors within this share of each other count as equal."""
_SAME_AS_GUESSING = 0.01
"""A model that ranks a rare class well may lower the log loss by only a few percent."""
_SAME_FOR_GROUPS = 0.15
_OVERFITTING = 1.5
_FAR_TOO_FEW = 0.2
_FEW_ROWS, _FEW_GROUPS = 30, 8


def verdict(fitted: Fitted, at: int, scores: ByRival, judged: str, coverage: float) -> list[str]:
    """For target `at`, the headline first. The partition `judged` decides."""
    classes, rows = fitted.model.classes, len(fitted.dataset.parts[judged])
    target, (network, _, guess) = fitted.dataset.targets[at].name, (its[judged] for its in scores.values())
    if classes:
        sentences = _of_classes(fitted, classes, scores, judged)
    elif guess["rmse"] == 0:
        unchanging = (
            f"{target} never changes, so there is nothing to learn. Check that it is the right column. If an empty "
            "cell there means 0, type the 0."
        )
        return [_headline(target, network, judged), unchanging]
    else:
        sentences = _of_an_amount(fitted, target, scores, judged)
    sentences += what_to_expect(fitted, at, judged)
    if rows >= _FEW_ROWS and coverage < fitted.settings.interval_level - _FAR_TOO_FEW:
        sentences.append(
            f"Only {coverage:.0%} of the {judged} rows fell inside their interval, so they differ from the training "
            "rows. If new rows can differ as much, allow for more error than the intervals show."
        )
    return [*sentences, *_caveats(fitted, judged)]


def _headline(target: str, network: Figures, judged: str) -> str:
    rows, r2 = counted(int(network["n"]), f"{judged} row"), network["r2"]
    headline = f"On the {rows}, the model's typical error in {target} is {in_words(network['rmse'])} (RMSE)"
    if math.isfinite(r2) and r2 > 0:
        share = min(r2, 0.999) if network["sse"] else 1.0
        headline += f", and it explains {'over ' if share < r2 else ''}{share:.1%} of the variation"
    return headline + "."


def _of_an_amount(fitted: Fitted, target: str, scores: ByRival, judged: str) -> list[str]:
    network, line, mean = (its[judged]["rmse"] for its in scores.values())
    sentences = [_headline(target, scores[NETWORK][judged], judged)]
    if network >= (1 - _SAME) * mean:
        return [*sentences, _no_better(fitted, target, f"the mean, whose error is {in_words(mean)}")]
    against = _against(network, line, "linear regression"), _against(network, mean, "guessing the mean")
    sentences.append(f"That is {against[0]}, and {against[1]}.")
    sentences += _overfitting(fitted, scores[NETWORK]["training"]["rmse"], network, line, judged)
    if network > (1 + _SAME) * line:
        sentences.append(
            f"Linear regression does better here: {_no_hidden_layer(fitted)} gives that line as the model."
        )
    return sentences


def _of_classes(fitted: Fitted, classes: Classes, scores: ByRival, judged: str) -> list[str]:
    network, line, guess = (its[judged]["log_loss"] for its in scores.values())
    sentences = what_it_finds(fitted, classes, judged)
    if network >= (1 - _SAME_AS_GUESSING) * guess:
        return [sentences[0], _no_better(fitted, fitted.dataset.targets[0].name, "always guessing the commonest class")]
    against = _against(network, line, "logistic regression"), _against(network, guess, "guessing", same=0)
    sentences.append(f"The error of its probabilities (log loss) is {in_words(network)}.")
    sentences.append(f"That is {against[0]}, and {against[1]}.")
    sentences += _overfitting(fitted, scores[NETWORK]["training"]["log_loss"], network, line, judged)
    if network > (1 + _SAME) * line:
        sentences.append(f"Logistic regression does better here: {_no_hidden_layer(fitted)} gives such a model.")
    return sentences


def _no_hidden_layer(fitted: Fitted) -> str:
    return "method levenberg_marquardt with hidden 0" if fitted.settings.method == "automatic" else "hidden 0"


def _no_better(fitted: Fitted, target: str, rival: str) -> str:
    whom = f" for a new {fitted.dataset.group}" if fitted.dataset.order == "group" else ""
    is_automatic = fitted.settings.method == "automatic"
    remedy = f"Add inputs that bear on {target}, or more rows" if is_automatic else "Try the automatic method"
    return f"The model is no better than {rival}: do not rely on it{whom}. {remedy}."


def _against(error: float, rival: float, name: str, same: float = _SAME) -> str:
    theirs = f"{name} ({in_words(rival)})"
    if abs(error - rival) <= same * rival:
        return f"about the same error as {theirs}"
    if error > 2 * rival:
        return f"more than twice the error of {theirs}"
    return f"{min(abs(error / rival - 1), 0.99):.0%} {'less' if error < rival else 'more'} error than {theirs}"


def _overfitting(fitted: Fitted, training: float, held_out: float, line: float, judged: str) -> list[str]:
    if judged == "training" or fitted.dataset.order in ("time", "group"):
        return []
    gap = f"{in_words(training)} on the training rows"
    if held_out <= _OVERFITTING * training:
        return [f"It does not overfit: its error is {gap}."]
    if held_out <= (1 + _SAME) * line:
        return [f"It overfits somewhat, with an error of {gap}, yet does well on others: expect the {judged} figure."]
    is_automatic = fitted.settings.method == "automatic"
    remedy = "More rows or fewer inputs" if is_automatic else "Fewer neurons, more rows or the automatic method"
    return [f"It overfits: its error is only {gap}. {remedy} would help."]


def what_to_expect(fitted: Fitted, at: int, judged: str) -> list[str]:
    """Which new rows the headline's error is true of, and the error of any others."""
    dataset, sentences = fitted.dataset, []
    tested, times = fitted.model.targets[at].tested, dataset.rows.time
    if judged == "training":
        guess = "more error than this"
        if tested and fitted.settings.epochs:
            accuracy = fitted.model.facts.get("Accuracy")
            guess = f"an accuracy of about {float(accuracy):.0%}" if accuracy else f"about {in_words(tested.rmse)}"
        sentences.append(f"No rows were held out, so expect {guess} on new rows.")
    elif dataset.order == "time" and times is not None:
        first, last = map(date_text if dataset.time_is_date else "{:.8g}".format, _ends(fitted, judged))
        span = f"those of {last}" if first == last else f"from {first} to {last}"
        sentences.append(
            f"The {judged} rows are the latest, {span}. Expect such an error for as long again after them, and more "
            "further on."
        )
    elif dataset.order == "group":
        sentences.append(f"No {dataset.group} of the {judged} rows was among those that the model learned from.")
    if fitted.by_group:
        known, new = (float(errors[at]) for errors in fitted.by_group)
        if new > (1 + _SAME_FOR_GROUPS) * known:
            error = "RMSE" if dataset.classes and not dataset.gives_classes else "error"
            sentences.append(
                f"Over all rows, the {error} is about {in_words(new)} for a new {dataset.group}, and about "
                f"{in_words(known)} for another row of a known {dataset.group}."
            )
    return sentences


def _ends(fitted: Fitted, partition: str) -> tuple[float, float]:
    times = fitted.dataset.part(partition).time
    assert times is not None
    return float(times.min()), float(times.max())


def _caveats(fitted: Fitted, judged: str) -> list[str]:
    if judged == "training":
        return []
    rows = fitted.dataset.part(judged)
    if fitted.dataset.order == "group" and (groups := rows.unit_count) < _FEW_GROUPS:
        return [f"With only {groups} of them, the {judged} figure is a rough one; Cross-validate gives a steadier one."]
    return (
        ["So few rows give only a rough figure; Cross-validate gives a steadier one."] if len(rows) < _FEW_ROWS else []
    )


def next_step(fitted: Fitted) -> list[str]:
    if fitted.is_final:
        return []
    share = len(fitted.dataset.parts["training"]) / len(fitted.dataset.y)
    return [
        f"The stored model has learned from only {share:.0%} of the rows. When you are content with it, press Finalize "
        "(or use xlnn finalize) to train it on all of them, which usually lowers the error."
    ]
