"""How good a model is, in plain words, and what would make it better."""

import math
from collections.abc import Mapping

from xlnn.output_kind import Scores
from xlnn.reading.dates import date_text
from xlnn.reading.labels import counted, in_words
from xlnn.training.fit import Fitted

NETWORK, LINE, MEAN = "Neural network", "Linear regression", "The mean"
_SAME = 0.03
"""Errors within this share of each other count as equal."""
_SAME_FOR_GROUPS = 0.15
_OVERFITTING = 1.5
_FAR_TOO_FEW = 0.2
_FEW_ROWS, _FEW_GROUPS = 30, 8


def verdict(
    fitted: Fitted, at: int, scores: Mapping[str, Mapping[str, Scores]], judged: str, coverage: float
) -> list[str]:
    """For target `at`, the headline first. `scores` is by rival and partition; the partition `judged` decides."""
    dataset, target = fitted.dataset, fitted.dataset.targets[at].name
    network, line, mean = (scores[rival][judged] for rival in (NETWORK, LINE, MEAN))
    rows = counted(network.n, f"{judged} row")
    headline = f"On the {rows}, the model's typical error in {target} is {in_words(network.rmse)} (RMSE)"
    if math.isfinite(network.r2) and network.r2 > 0:
        share = min(network.r2, 0.999) if network.sse else 1.0
        headline += f", and it explains {'over ' if share < network.r2 else ''}{share:.1%} of the variation"
    sentences = [headline + "."]
    if mean.rmse == 0:
        return [*sentences, f"{target} never changes, so there is nothing to learn. Check that it is the right column."]
    is_automatic = fitted.settings.method == "automatic"
    if network.rmse >= (1 - _SAME) * mean.rmse:
        whom = f" for a new {dataset.group}" if dataset.order == "group" else ""
        remedy = f"Add inputs that bear on {target}, or more rows" if is_automatic else "Try the automatic method"
        sentences.append(
            f"The model is no better than the mean, whose error is {in_words(mean.rmse)}: do not rely on it{whom}. "
            f"{remedy}."
        )
    else:
        against = _against(network, line, "linear regression"), _against(network, mean, "guessing the mean")
        sentences.append(f"That is {against[0]}, and {against[1]}.")
        if judged != "training" and dataset.order not in ("time", "group"):
            sentences.append(_overfitting(scores[NETWORK]["training"], network, line, judged, is_automatic))
        if network.rmse > (1 + _SAME) * line.rmse:
            how = "method levenberg_marquardt with hidden 0" if is_automatic else "hidden 0"
            sentences.append(f"Linear regression does better here: {how} gives that line as the model.")
    sentences += what_to_expect(fitted, at, judged)
    if network.n >= _FEW_ROWS and coverage < fitted.settings.interval_level - _FAR_TOO_FEW:
        sentences.append(
            f"Only {coverage:.0%} of the {judged} rows fell inside their interval, so they differ from the training "
            "rows. If new rows can differ as much, allow for more error than the intervals show."
        )
    return [*sentences, *_caveats(fitted, judged)]


def _against(network: Scores, rival: Scores, name: str) -> str:
    theirs = f"{name} ({in_words(rival.rmse)})"
    if abs(network.rmse - rival.rmse) <= _SAME * rival.rmse:
        return f"about the same error as {theirs}"
    if network.rmse > 2 * rival.rmse:
        return f"more than twice the error of {theirs}"
    change = abs(network.rmse / rival.rmse - 1)
    return f"{min(change, 0.99):.0%} {'less' if network.rmse < rival.rmse else 'more'} error than {theirs}"


def _overfitting(training: Scores, held_out: Scores, line: Scores, judged: str, is_automatic: bool) -> str:
    gap = f"{in_words(training.rmse)} on the training rows"
    if held_out.rmse <= _OVERFITTING * training.rmse:
        return f"It does not overfit: its error is {gap}."
    if held_out.rmse <= (1 + _SAME) * line.rmse:
        return f"It overfits somewhat, with an error of {gap}, yet does well on others: expect the {judged} figure."
    remedy = "More rows or fewer inputs" if is_automatic else "Fewer neurons, more rows or the automatic method"
    return f"It overfits: its error is only {gap}. {remedy} would help."


def what_to_expect(fitted: Fitted, at: int, judged: str) -> list[str]:
    """Which new rows the headline's error is true of, and the error of any others."""
    dataset, sentences = fitted.dataset, []
    tested, times = fitted.model.targets[at].tested, dataset.rows.time
    if judged == "training":
        guess = f"about {in_words(tested.rmse)}" if tested and fitted.settings.epochs else "more error than this"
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
            sentences.append(
                f"Over all rows, the error is about {in_words(new)} for a new {dataset.group}, and about "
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
