"""Layers as PMML's derived fields, for what its NeuralNetwork cannot compute: radial layers and gates."""

from collections.abc import Sequence

from xlnn.export.pmml_coding import Fields, sigmoid
from xlnn.export.pmml_tags import apply
from xlnn.model import Member
from xlnn.network.layers import BELLS, EXP_CEILING, Layer, Network


def derived_start(fields: Fields, member: Member, key: str) -> tuple[list[str], list[str], Network]:
    """The fields for the member's layers up to its last radial one, or for all of a member with a gate.

    Also gives the keys of the values that come out, and the layers that are left. The fields' keys start with `key`.
    """
    radial = [depth for depth, layer in enumerate(member.network, 1) if layer.activation in BELLS]
    count = max(radial, default=0) if member.gate is None else len(member.network)
    expressions: dict[str, str] = {}
    sources = [f"x{at + 1}" for at in member.uses]
    for depth, layer in enumerate(member.network[:count], 1):
        neurons = [f"{key}_{depth}_{at + 1}" for at in range(len(layer.bias))]
        totals = _totals(layer, [fields.own(source) for source in sources[: len(layer.weights)]])
        expressions |= {f"{neuron}z": total for neuron, total in zip(neurons, totals, strict=True)}
        sums = [fields.own(f"{neuron}z") for neuron in neurons]
        expressions |= {neuron: _activated(layer.activation, z, sums) for neuron, z in zip(neurons, sums, strict=True)}
        sources = neurons + sources[len(layer.weights) :]
    if member.gate is not None:
        gate = fields.own(f"x{member.gate + 1}")
        gated = {f"{key}_{at}": apply("*", gate, fields.own(source)) for at, source in enumerate(sources, 1)}
        expressions, sources = expressions | gated, list(gated)
    return [fields.define(*item) for item in expressions.items()], sources, member.network[count:]


def _totals(layer: Layer, incoming: Sequence[str]) -> list[str]:
    totals = []
    for weights, bias in zip(layer.weights.T.tolist(), layer.bias.tolist(), strict=True):
        pairs = zip(incoming, weights, strict=True)
        if layer.activation in BELLS:
            totals.append(apply("*", bias, apply("sum", 0, *(apply("pow", apply("-", *pair), 2) for pair in pairs))))
        else:
            totals.append(apply("sum", bias, *(apply("*", x, weight) for x, weight in pairs if weight)))
    return totals


def _activated(activation: str, z: str, every: Sequence[str]) -> str:
    def falling(distance: str) -> str:
        return apply("exp", apply("-", 0, distance))

    match activation:
        case "linear":
            return z
        case "sigmoid":
            return sigmoid(z)
        case "tanh":
            return apply("tanh", z)
        case "relu":
            return apply("max", z, 0)
        case "exp":
            return apply("exp", apply("min", z, EXP_CEILING))
        case "softmax":
            powers = (apply("exp", apply("min", apply("-", other, z), EXP_CEILING)) for other in every)
            return apply("/", 1, apply("sum", 0, *powers))
        case "bell":
            return falling(z)
        case "cusp":
            return falling(apply("sqrt", z))
        case _:
            return apply("*", apply("+", 1, apply("sqrt", z)), falling(apply("sqrt", z)))
