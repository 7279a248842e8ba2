"""Where a manual method starts: random weights, a table of weights, or the stored model."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from xlnn import limits
from xlnn.arrays import Floats, Ints
from xlnn.data.coding import Coding, Target
from xlnn.data.dataset import Rows
from xlnn.data.learn_coding import learn_coding, learn_targets
from xlnn.model import Member, Model
from xlnn.network.architecture import Architecture
from xlnn.network.gradients import outputs
from xlnn.network.layers import ACTIVATIONS, BELLS, Network, forward
from xlnn.network.weights_table import read_weights
from xlnn.problems import Problem
from xlnn.settings import DECLARED, Settings
from xlnn.training.align import align
from xlnn.training.task import Task

_FOR_AN_AMOUNT = {"output_activation", "rescale_target", "acceptable_error", "r2_threshold"}
"""With one of these settings, an output of 0 and 1 is fitted as any other number is."""


class MemberShape(NamedTuple):
    """A member of the model, without its weights."""

    architecture: Architecture
    uses: Ints
    weight: float = 1.0
    gate: int | None = None
    front: Network = ()
    """The layers up to a radial one, which come before the architecture and stay as they are."""

    def network(self, w: Floats) -> Network:
        """Without the link."""
        *hidden, last = self.architecture.network(w)
        return *hidden, last._replace(activation="linear") if self.architecture.log_loss else last

    def taken(self, coded: Floats) -> Floats:
        """What the architecture gets. There is no copy where it takes every input, as it mostly does."""
        return forward(
            self.front, coded if np.array_equal(self.uses, np.arange(coded.shape[1])) else coded[:, self.uses]
        )

    def share(self, coded: Floats) -> Floats | float:
        return self.weight if self.gate is None else self.weight * coded[:, [self.gate]]


@dataclass(frozen=True)
class Start:
    """There is one part, unless a stored model has several. Their flat weights lie end to end."""

    coding: Coding
    targets: tuple[Target, ...]
    parts: tuple[MemberShape, ...]
    weights: Floats | None = None
    """None for random ones."""
    link: str = "linear"
    """The model's. A lone network for classes has it as its output's activation while it is trained."""

    @property
    def log_loss(self) -> bool:
        return self.link != "linear"

    def split(self, w: Floats) -> list[Floats]:
        return np.split(w, np.cumsum([part.architecture.count for part in self.parts[:-1]], dtype=int))

    def members(self, w: Floats, share: float = 1.0) -> list[Member]:
        return [
            Member((*part.front, *part.network(own)), part.uses, share * part.weight, part.gate)
            for part, own in zip(self.parts, self.split(w), strict=True)
        ]

    def sums(self, w: Floats, coded: Floats) -> Floats:
        pairs = zip(self.parts, self.split(w), strict=True)
        return np.asarray(sum(part.share(coded) * outputs(part.network(own), part.taken(coded)) for part, own in pairs))

    def outputs(self, w: Floats, coded: Floats) -> Floats:
        return ACTIVATIONS[self.link](self.sums(w, coded))

    @property
    def scales(self) -> Floats:
        return np.array([target.scale for target in self.targets])

    def coded(self, rows: Rows) -> Rows:
        """As the networks get them: coded, rescaled, and with weights whose mean is 1."""
        y = (rows.y - [target.center for target in self.targets]) / self.scales
        return Rows(self.coding.apply(rows.x), y, None if rows.weight is None else rows.weight / rows.weight.mean())


def find_start(task: Task) -> Start:
    if isinstance(task.start, Model):
        return _from_model(align(task.start, task.inputs, task.targets), task.settings)
    settings, classes = task.settings, task.classes
    if classes and classes.is_number and (task.start is not None or settings.given & _FOR_AN_AMOUNT):
        return find_start(replace(task, targets=(replace(task.targets[0], levels=()),)))
    if classes:
        _check_for_classes(task)
    elif settings.output_activation == "softmax":
        _check_shares(task)
    coding = learn_coding(task.inputs, task.training.x, settings)
    architecture, weights = architecture_for(settings, len(coding.features), len(task.targets)), None
    if classes:
        architecture = replace(architecture, output_activation=classes.activation, log_loss=True)
    if task.start is not None:
        architecture, weights = read_weights(task.start, architecture, infer_hidden="hidden" not in settings.given)
    if architecture.count > limits.WEIGHTS:
        raise Problem(
            f"The network would have {architecture.count:,} weights, and the limit is {limits.WEIGHTS:,}. "
            "Give hidden fewer neurons, or use fewer inputs."
        )
    targets = learn_targets(task.targets, task.training.y, settings)
    parts = (MemberShape(architecture, np.arange(len(coding.features))),)
    return Start(coding, targets, parts, weights, classes.activation if classes else "linear")


def architecture_for(settings: Settings, coded_inputs: int, outputs: int) -> Architecture:
    return Architecture(
        (coded_inputs, *settings.hidden, outputs),
        settings.hidden_activation,
        settings.output_activation,
        hidden_bias=settings.bias in ("on", "hidden"),
        output_bias=settings.bias in ("on", "output"),
    )


def _from_model(model: Model, settings: Settings) -> Start:
    parts, flat = [], []
    for member in model.members:
        fixed = max((at for at, layer in enumerate(member.network, 1) if layer.activation in BELLS), default=0)
        architecture = Architecture.of(member.network[fixed:])
        parts.append(MemberShape(architecture, member.uses, member.weight, member.gate, member.network[:fixed]))
        flat.append(architecture.flatten(member.network[fixed:]))
    if model.classes and len(parts) == 1 and not parts[0].front:
        # A lone network takes in its share and the link, and so goes on as it was trained.
        flat[0][architecture.places[-1][0].start :] *= parts[0].weight
        parts = [MemberShape(replace(architecture, output_activation=model.link, log_loss=True), parts[0].uses)]
    first = parts[0].architecture
    stored = {"hidden": first.sizes[1:-1], "output_activation": first.output_activation}
    for name, value in (stored | ({"hidden_activation": first.activations[0]} if stored["hidden"] else {})).items():
        if name in settings.given and getattr(settings, name) != value:
            show = DECLARED[name].kind.show
            raise Problem(
                f"The stored model has {name} {show(value)}, but the setting is {show(getattr(settings, name))}. "
                f"Leave {name} out to go on from the stored model, or leave start_from out to train afresh."
            )
    return Start(model.coding, model.targets, tuple(parts), np.concatenate(flat), model.link)


def _check_for_classes(task: Task) -> None:
    if task.settings.output_activation not in ("linear", "softmax"):
        raise Problem(
            f"The output {task.targets[0].name} holds classes, whose probabilities come from a softmax output. "
            "Leave output_activation out, or set it to softmax."
        )


def _check_shares(task: Task) -> None:
    y, names = task.training.y, ", ".join(target.name for target in task.targets)
    if y.shape[1] < 2:
        raise Problem(
            f"A softmax output needs two or more targets that sum to 1, and {names} is the only one. "
            "Add the others, or change output_activation."
        )
    # Shares are often typed rounded, as 0.33 three times.
    wrong = (np.abs(y.sum(axis=1) - 1) > 0.0051 * y.shape[1]) | (y < 0).any(axis=1)
    if wrong.any():
        raise Problem(
            f"A softmax output needs targets from 0 to 1 that sum to 1, but {names} do not in {wrong.sum():,} of the "
            f"training rows, such as {', '.join(f'{value:g}' for value in y[wrong][0])}. "
            "Divide each by the row's total, or change output_activation."
        )
