"""How good a model is, in plain words."""

import math
from collections.abc import Mapping

from xlnn.analysis.scores import Scores
from xlnn.reading.labels import counted, in_words

_SAME = 0.03
"""Errors within this share of each other count as equal."""
_OVERFITTING = 1.5
_FEW_ROWS = 30


def verdict(target: str, scores: Mapping[str, Mapping[str, Scores]], judged: str) -> list[str]:
    """Sentences, the headline first. `scores` is by rival and partition; `judged` is the partition that decides."""
    network, line, mean = (scores[rival][judged] for rival in ("Neural network", "Linear regression", "The mean"))
    rows = counted(network.n, f"{judged} row")
    headline = f"On the {rows}, the model's typical error in {target} is {in_words(network.rmse)} (RMSE)"
    if math.isfinite(network.r2) and network.r2 > 0:
        share = min(network.r2, 0.999) if network.sse else 1.0
        headline += f", and it explains {'over ' * (share < network.r2)}{share:.1%} of the variation"
    sentences = [headline + "."]

    if mean.rmse == 0:
        sentences.append(f"{target} never changes, so there is nothing to learn. Check that it is the right column.")
    elif network.rmse >= (1 - _SAME) * mean.rmse:
        sentences.append(
            f"The model is no better than the mean, whose error is {in_words(mean.rmse)}: do not rely on it. "
            "Add rows, or inputs that bear on the output; in place of a manual method, try the automatic one."
        )
    else:
        against = _against(network, line, "linear regression"), _against(network, mean, "guessing the mean")
        sentences.append(f"That is {against[0]}, and {against[1]}.")
        sentences.append(_overfitting(scores["Neural network"]["training"], network, line, judged))
        if network.rmse > (1 + _SAME) * line.rmse:
            sentences.append("Linear regression does better here: hidden 0 gives that line as the model.")
    if judged != "training" and network.n < _FEW_ROWS:
        sentences.append("So few rows give only a rough figure; Cross-validate gives a steadier one.")
    return sentences


def _against(network: Scores, rival: Scores, name: str) -> str:
    theirs = f"{name} ({in_words(rival.rmse)})"
    if abs(network.rmse - rival.rmse) <= _SAME * rival.rmse:
        return f"about the same error as {theirs}"
    if network.rmse > 2 * rival.rmse:
        return f"more than twice the error of {theirs}"
    change = abs(network.rmse / rival.rmse - 1)
    return f"{min(change, 0.99):.0%} {'less' if network.rmse < rival.rmse else 'more'} error than {theirs}"


def _overfitting(training: Scores, held_out: Scores, line: Scores, judged: str) -> str:
    if judged == "training":
        return "No rows were held out, so new rows will have more error than this; Cross-validate tells how much."
    gap = f"{in_words(training.rmse)} on the training rows"
    if held_out.rmse <= _OVERFITTING * training.rmse:
        return f"It does not overfit: its error is {gap}."
    if held_out.rmse <= (1 + _SAME) * line.rmse:
        return f"It overfits somewhat, with an error of {gap}, yet does well on others: expect the {judged} figure."
    return f"It overfits: its error is only {gap}. More rows, fewer inputs or fewer neurons would help."
