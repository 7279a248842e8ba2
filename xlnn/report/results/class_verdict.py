"""What a model of classes gets right, in plain words. Accuracy leads only where guessing cannot match it."""

import numpy as np

from xlnn.analysis.class_curves import roc
from xlnn.analysis.scores import likeliest_matrix
from xlnn.arrays import Floats
from xlnn.output_kind import Classes
from xlnn.reading.labels import counted, listed, quoted
from xlnn.training.fit import Fitted

_MOSTLY_ONE = 0.8
"""If one class has over this share of the training rows, the question is whether the others are found."""
_TOP = 0.1
_FEW_OF_A_CLASS = 10


def class_shares(fitted: Fitted, classes: Classes) -> Floats:
    training = fitted.dataset.part("training")
    return classes.shares(training.y, training.weight)


def class_to_find(fitted: Fitted, classes: Classes) -> int:
    """The class of interest or, if nearly all rows have that one, the next commonest."""
    shares = class_shares(fitted, classes)
    return int(np.argsort(shares)[-2]) if shares[classes.of_interest] > _MOSTLY_ONE else classes.of_interest


def what_it_finds(fitted: Fitted, classes: Classes, judged: str) -> list[str]:
    """On the partition `judged`, the headline first."""
    part, predicted = fitted.dataset.part(judged), fitted.actual_and_predicted(judged)[1]
    shares, output = class_shares(fitted, classes), fitted.dataset.targets[0].name
    counts, commonest = likeliest_matrix(classes, part.y, predicted, part.weight), int(shares.argmax())
    rows, guess = counted(len(part), f"{judged} row"), quoted(classes.names[commonest])
    right, guessed = counts.trace() / counts.sum(), counts[commonest].sum() / counts.sum()
    others = np.arange(len(shares)) != commonest
    if shares[commonest] <= _MOSTLY_ONE or not counts[others].any():
        headline = (
            f"On the {rows}, the model is right about {output} {right:.1%} of the time, against {guessed:.1%} for "
            f"always guessing {guess}."
        )
        return [headline, *_by_class(fitted, classes, judged, counts)]
    if len(shares) == 2:
        at = 1 - commonest
        has_it = classes.likeliest(part.y) == at
        curve = roc(has_it, classes.probabilities(predicted)[:, at], part.weight)
        headline = (
            f"On the {rows}, the {_TOP:.0%} that the model ranks highest hold "
            f"{np.interp(_TOP, curve['Share of rows'], curve['Found']):.0%} of the {has_it.sum():,} whose {output} is "
            f"{quoted(classes.names[at])}."
        )
    else:
        found = counts.diagonal()[others].sum() / counts[others].sum()
        headline = f"On the {rows}, the model is right about {found:.0%} of those whose {output} is not {guess}."
    accuracy = f"Accuracy says little here, since always guessing {guess} is right {guessed:.1%} of the time."
    return [headline, accuracy, *_by_class(fitted, classes, judged, counts)]


def _by_class(fitted: Fitted, classes: Classes, judged: str, counts: Floats) -> list[str]:
    present, names = counts.sum(axis=1), list(map(quoted, classes.names))
    if len(names) > 2:
        found = np.where(present > 0, counts.diagonal() / np.where(present > 0, present, 1), np.inf)
        if len(missed := np.flatnonzero(found == 0)):
            return [f"It finds no row of {listed([names[at] for at in missed])}."]
        at = int(found.argmin())
        return [f"It does worst on {names[at]}, of which it finds {found[at]:.0%}."] if found[at] < 1 else []
    at = class_to_find(fitted, classes)
    rows = int(np.sum(classes.likeliest(fitted.dataset.part(judged).y) == at))
    if not rows:
        return [f"No {judged} row is {names[at]}, so these rows cannot show whether the model finds that class."]
    found, given = counts[at, at], counts[:, at].sum()
    if given:
        sentences = [
            f"At a cut-off of 50%, it finds {found / present[at]:.0%} of the {counted(rows, 'row')} of {names[at]}, "
            f"and when it says {names[at]} it is right {found / given:.0%} of the time."
        ]
    else:
        sentences = [f"At a cut-off of 50%, it calls no row {names[at]}."]
    if 2 * found < present[at]:
        # A cut-off that is chosen on the test rows would leave none for a fair test.
        partition = "validation" if len(fitted.dataset.parts["validation"]) else judged
        sheet = f"{fitted.settings.model}_{partition.title()}Score"
        sentences.append(f"To find more, type a lower cut-off or the cost of each mistake on {sheet}.")
    if rows < _FEW_OF_A_CLASS <= len(fitted.dataset.parts[judged]) / 3:
        sentences.append("So few rows of that class give only rough figures; Cross-validate gives steadier ones.")
    return sentences
