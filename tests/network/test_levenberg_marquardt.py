import numpy as np
import pytest
from support.made_up import fitted, noise, normal_inputs

from xlnn.network.architecture import Architecture
from xlnn.network.gradients import jacobian, layer_values
from xlnn.network.levenberg_marquardt import _ByErrors, _ByWeights


@pytest.mark.parametrize("penalty", [0, 0.3])
def test_the_equations_by_errors_and_by_weights_agree(penalty):
    rng = np.random.default_rng(0)
    blocks = [(rng.normal(size=(30, 6)).astype("f4"), rng.normal(size=6).astype("f4")) for _ in range(2)]
    w, (small, large) = rng.normal(size=30), (form(blocks, np.ones(30)) for form in (_ByErrors, _ByWeights))
    assert small.step(w, penalty, 0.5) == pytest.approx(large.step(w, penalty, 0.5), abs=1e-4)
    assert small.determined(2.0) == pytest.approx(large.determined(2.0), abs=1e-3)


def test_far_more_weights_than_rows_find_the_signal():
    frame = normal_inputs(250, [f"x{at}" for at in range(30)])
    result = fitted(frame.assign(y=3 * frame.x0 - 2 * frame.x1 + noise(250, 0.3)), hidden=20, epochs=40)
    actual, predicted = result.actual_and_predicted("test")
    assert result.model.size > 4 * len(result.dataset.parts["training"])
    assert np.std(actual - predicted) < 0.6


def test_the_first_layer_needs_only_the_products_of_its_inputs():
    rng = np.random.default_rng(0)
    shape, x = Architecture((9, 3, 2, 1)), rng.normal(size=(12, 9))
    network = shape.network(rng.normal(size=shape.count))
    blocks = [(jacobian(shape, network, [values.T for values in layer_values(network, x)]), np.zeros(12))]
    quick = _ByErrors(blocks, np.ones(shape.count), (x @ x.T, shape.places[0][1]))
    np.testing.assert_allclose(quick.gram, _ByErrors(blocks, np.ones(shape.count)).gram, atol=1e-12)
