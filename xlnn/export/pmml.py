"""The model as one PMML 4.4 NeuralNetwork.

The members' layers follow each other, and the last layers add their outputs up, apply the link and give the targets'
units. A row that the model refuses has a missing input, so its result is missing.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from xlnn.analysis.scores import prediction_heading, probability_heading
from xlnn.data.coding import Target
from xlnn.export.pmml_coding import GATE, Fields
from xlnn.export.pmml_layers import derived_start
from xlnn.export.pmml_tags import apply, derived_field, lines, ref, tag
from xlnn.model import Model
from xlnn.network.layers import EXP_CEILING, Layer, Network
from xlnn.problems import Problem

_ACTIVATIONS = {"linear": "identity", "sigmoid": "logistic", "tanh": "tanh", "relu": "rectifier", "exp": "exponential"}
_TYPES = {"number": "double", "date": "string", "boolean": "boolean", "category": "string"}
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Outputs(NamedTuple):
    """The elements in which a model of classes differs from one of amounts."""

    function: str
    fields: list[str]
    results: list[str]
    bounds: list[str]
    meant: list[str]
    """What each neuron of the last layer stands for."""


def pmml_document(model: Model) -> str:
    inputs, targets = model.coding.inputs, model.targets
    for text in (text for item in (*inputs, *targets) for text in (item.name, *item.levels)):
        if _NOT_XML.search(text):
            raise Problem(f"{text!r} has a control character, which PMML cannot hold. Remove it, and train again.")
    fields, outputs = Fields(model), _classes(model) if model.gives_classes else _amounts(model)
    dictionary = [*(_field(item.name, item.kind) for item in inputs), *outputs.fields]
    schema = [
        *(tag("MiningField", name=item.name) for item in inputs),
        *(tag("MiningField", name=name, usageType="target") for name in model.outputs),
    ]
    starts = [derived_start(fields, member, f"m{number}") for number, member in enumerate(model.members, 1)]
    derived, sources, networks = zip(*starts, strict=True)
    taken = dict.fromkeys([*chain(*sources), GATE])
    network = [
        lines("MiningSchema", schema),
        lines("Output", outputs.results),
        *outputs.bounds,
        lines("LocalTransformations", chain(fields.derived(), *derived)),
        lines("NeuralInputs", [tag("NeuralInput", derived_field(fields.own(key)), id=key) for key in taken]),
        *_layers(model, sources, networks),
        lines(
            "NeuralOutputs",
            [tag("NeuralOutput", derived_field(its), outputNeuron=f"y{at}") for at, its in enumerate(outputs.meant, 1)],
        ),
    ]
    parts = [
        tag("Header", tag("Application", name="xlnn")),
        lines("DataDictionary", dictionary),
        lines("NeuralNetwork", network, functionName=outputs.function, activationFunction="identity"),
    ]
    document = lines("PMML", parts, xmlns="http://www.dmg.org/PMML-4_4", version="4.4")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{document}\n'


def _amounts(model: Model) -> _Outputs:
    names = [target.name for target in model.targets]
    results = [_prediction(name, "number") for name in names]
    if model.classes:
        chance = ref(prediction_heading(names[0]))
        for name, its in zip(model.classes.names, (apply("-", 1, chance), chance), strict=True):
            results.append(_probability(name, its, feature="transformedValue"))
    bounds = lines("Targets", map(_bounds, model.targets))
    return _Outputs("regression", [_field(name, "number") for name in names], results, [bounds], list(map(ref, names)))


def _classes(model: Model) -> _Outputs:
    column, names = model.targets[0].name, [target.levels[0] for target in model.targets]
    field = _field(column, "category", "".join(tag("Value", value=name) for name in names))
    results = [
        _prediction(column, "category"),
        *(_probability(name, feature="probability", targetField=column, value=name) for name in names),
    ]
    meant = [tag("NormDiscrete", field=column, value=name) for name in names]
    return _Outputs("classification", [field], results, [], meant)


def _field(name: str, kind: str, values: str = "") -> str:
    return tag("DataField", values, name=name, optype=_optype(kind), dataType=_TYPES[kind])


def _prediction(name: str, kind: str) -> str:
    return tag(
        "OutputField", name=prediction_heading(name), dataType=_TYPES[kind], feature="predictedValue", targetField=name
    )


def _probability(name: str, expression: str = "", **attributes: str) -> str:
    return tag("OutputField", expression, name=probability_heading(name), dataType="double", **attributes)


def _bounds(target: Target) -> str:
    limits = {"min": float(target.low), "max": float(target.high)}
    finite = {side: repr(limit) for side, limit in limits.items() if math.isfinite(limit)}
    return tag("Target", field=target.name, **finite)


def _layers(model: Model, taken: Sequence[list[str]], networks: Sequence[Network]) -> Iterator[str]:
    """Each member's network takes the values with the keys in `taken`."""
    ids = (f"n{number}" for number in count(1))
    outputs = []
    for sources, network in zip(taken, networks, strict=True):
        for layer in network:
            neurons = [next(ids) for _ in layer.bias]
            yield from (_capped_exp if layer.activation == "exp" else _plain)(neurons, sources, layer)
            sources = neurons
        outputs += sources
    centers, scales = np.array([(target.center, target.scale) for target in model.targets]).T
    shares = np.vstack([member.weight * np.eye(len(scales)) for member in model.members])
    linked = [next(ids) for _ in scales]
    total = Layer(shares, np.zeros(len(scales)), model.link)
    yield from (_capped_exp if model.link == "exp" else _plain)(linked, outputs, total)
    yield from _plain([f"y{at + 1}" for at in range(len(scales))], linked, Layer(np.diag(scales), centers, "linear"))


def _plain(neurons: Sequence[str], sources: Sequence[str], layer: Layer) -> Iterator[str]:
    links = (zip(sources, weights, strict=True) for weights in layer.weights.T.tolist())
    yield _layer(layer.activation, map(_neuron, neurons, links, layer.bias.tolist()))


def _capped_exp(neurons: Sequence[str], sources: Sequence[str], layer: Layer) -> Iterator[str]:
    """PMML's exponential has no ceiling, but min(z, c) = z − relu(z − c), which below c keeps every digit of z."""
    yield from _plain([f"{key}z" for key in neurons], sources, layer._replace(activation="linear"))
    yield _layer("relu", (_neuron(f"{key}r", [(f"{key}z", 1)], -EXP_CEILING) for key in neurons))
    yield _layer("exp", (_neuron(key, [(f"{key}z", 1), (f"{key}r", -1)], 0) for key in neurons))


def _neuron(key: str, links: Iterable[tuple[str, float]], bias: float) -> str:
    connections = (f'<Con from="{at}" weight="{weight!r}"/>' for at, weight in [*links, (GATE, 1)] if weight)
    return tag("Neuron", "".join(connections), id=key, bias=repr(bias))


def _layer(activation: str, neurons: Iterable[str]) -> str:
    if activation == "softmax":
        return lines("NeuralLayer", neurons, activationFunction="identity", normalizationMethod="softmax")
    return lines("NeuralLayer", neurons, activationFunction=_ACTIVATIONS[activation])


def _optype(kind: str) -> str:
    return "continuous" if _TYPES[kind] == "double" else "categorical"
