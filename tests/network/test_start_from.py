from itertools import zip_longest

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.made_up import fitted, rmse, wave

from xlnn.network.architecture import Architecture
from xlnn.network.weights_table import read_weights
from xlnn.problems import Problem
from xlnn.training.manual.methods import NAMES

TWO_ROWS = pd.DataFrame({"a": [0.3, 1.0], "b": [0.2, 0.0], "y": [0, 1]})
AS_THEY_ARE = {"epochs": 0, "partition": "none", "rescale": "none"}


def table(rows):
    return np.array(list(zip_longest(*rows)), float).T


@pytest.mark.parametrize(("b", "expected"), [(0.2, 0.3894), (-0.2, 0.4675)])
def test_the_worked_neuron(b, expected):
    fit = fitted(
        TWO_ROWS.assign(b=[b, 0]),
        table([[0.7, -0.8, -0.5]]),
        output_activation="sigmoid",
        response_correction=0,
        **AS_THEY_ARE,
    )
    assert fit.predicted[0, 0] == pytest.approx(expected, abs=5e-5)


@given(st.lists(st.integers(1, 4), min_size=2, max_size=5), st.booleans(), st.booleans(), st.booleans())
def test_a_table_tells_its_own_hidden_layers(sizes, hidden_bias, output_bias, zeros_written):
    architecture = Architecture(tuple(sizes), "tanh", "linear", hidden_bias, output_bias)
    w = np.arange(1.0, architecture.count + 1)
    rows = [
        [*column, bias] if bias or zeros_written else [*column]
        for layer in architecture.network(w)
        for column, bias in zip(layer.weights.T, layer.bias, strict=True)
    ]
    guess = Architecture((sizes[0], 8, sizes[-1]), "tanh", "linear", hidden_bias, output_bias)
    found, weights = read_weights(table(rows), guess, infer_hidden=True)
    assert (found, weights.tolist()) == (architecture, w.tolist())


@pytest.mark.parametrize(
    ("rows", "given", "message"),
    [
        ([[1, 2, 3], [1, 2]], {"hidden": 2}, "2-2-1 network needs 2 rows of 3 numbers, then 1 row of 3 numbers"),
        ([[1, 2, 3, 4], [1, 2, 3, 4], [1, 2, 3]], {}, "2-2-1 network needs 2 rows of 3 numbers"),
        ([[1, None, 3]], {}, "Row 1 of the weights has a gap"),
        ([[1, 2, 3]], {"bias": "off"}, "ends with a bias"),
    ],
)
def test_a_wrong_table_is_told_what_is_expected(rows, given, message):
    with pytest.raises(Problem, match=message):
        fitted(TWO_ROWS, table(rows), **AS_THEY_ARE, **given)


@pytest.mark.parametrize("method", NAMES)
@pytest.mark.parametrize("runs", [1, 3])
def test_training_goes_on_from_the_stored_model(method, runs):
    first = fitted(wave(), hidden=5, epochs=2, runs=runs, keep="average")
    second = fitted(wave(), first.model, method=method, epochs=40)
    log = second.trained.log
    assert log.errors["training"][0] == pytest.approx(rmse(first, "training") ** 2)
    assert log.errors["training"][log.kept] == pytest.approx(rmse(second, "training") ** 2)
    assert rmse(second, "training") < 0.95 * rmse(first, "training")


def test_training_that_only_harms_keeps_the_start_and_says_so():
    first = fitted(wave(), hidden=5)
    second = fitted(wave(), first.model, start_from="stored", learning_rate=0.1, epochs=3)
    assert second.predicted == pytest.approx(first.predicted)
    assert "No epoch improved" in second.trained.notes[0]


def test_training_goes_on_from_an_automatic_model(houses):
    first = fitted(houses, target="Price", effort="quick")
    second = fitted(houses, first.model, target="Price", method="conjugate_gradient", regularization="off", epochs=5)
    assert rmse(second, "training") < rmse(first, "training")


def test_the_stored_coding_stays_when_the_table_changes(houses):
    first = fitted(houses, target="Price", hidden=3, epochs=5)
    changed = houses.assign(Town=houses.Town.replace({"Ash": "Dale", "Cedar": "CEDAR"})).iloc[20:, ::-1]
    second = fitted(changed, first.model, target="Price", epochs=0)
    known = (changed.Town != "Dale").to_numpy()
    assert second.predicted[known] == pytest.approx(first.predicted[20:][known])
    assert np.isfinite(second.predicted).all()
    assert "flatter the model" in " ".join(second.trained.notes)


def test_a_stored_model_that_does_not_fit_is_refused(houses):
    model = fitted(houses, target="Price", hidden=3, epochs=2).model
    with pytest.raises(Problem, match=r"other inputs.*Garage"):
        fitted(houses, model, target="Price", ignore="Garage", epochs=1)
    with pytest.raises(Problem, match="has hidden 3, but the setting is 5"):
        fitted(houses, model, target="Price", hidden=5)


def test_the_targets_may_come_in_another_order(houses):
    targets = ["Price", "Garage", "Size"]
    first = fitted(houses[["Age", "Town", *targets]], target=targets, hidden=3, epochs=5)
    second = fitted(houses[["Age", "Town", "Garage", "Size", "Price"]], first.model, target=targets, epochs=0)
    bounds = [np.array(fit.model.interval(fit.dataset.x, 0.9)) for fit in (first, second)]
    assert bounds[1] == pytest.approx(bounds[0][:, :, [1, 2, 0]])
    assert not second.trained.notes
