import numpy as np
import pandas as pd
import pytest
from support.made_up import fitted, interaction, noise, normal_inputs, parity, rmse, wave
from threadpoolctl import threadpool_limits

from xlnn import parallel
from xlnn.problems import Problem
from xlnn.training.manual import train as manual
from xlnn.training.manual.methods import NAMES


@pytest.mark.parametrize("method", ["levenberg_marquardt", "conjugate_gradient"])
@pytest.mark.parametrize("bias", ["on", "off"])
def test_no_hidden_layer_is_least_squares(method, bias):
    frame = normal_inputs(80, "abc")
    frame["b"] += 2 * frame.a
    frame["y"] = 3 + frame @ [1, -2, 0.5] + noise(80, 1)
    plain = {"rescale": "none", "rescale_target": "none", "partition": "none"}
    design = np.c_[frame[["a", "b", "c"]], np.full(80, bias == "on")]
    expected = design @ np.linalg.lstsq(design, frame.y)[0]
    assert fitted(frame, method=method, hidden=0, bias=bias, **plain).predicted[:, 0] == pytest.approx(
        expected, abs=1e-5
    )


@pytest.mark.parametrize("method", NAMES)
def test_each_method_learns_with_its_defaults(method, houses):
    x = np.linspace(0, 1, 500)
    assert rmse(fitted(pd.DataFrame({"x": x, "y": (2 * x - 1) ** 2}), method=method), "test") < 0.03
    assert rmse(fitted(interaction(), method=method), "test") < 0.8
    assert rmse(fitted(houses, method=method, target="Price"), "test") < 13


def test_backprop_learns_parity():
    fit = fitted(
        parity(), hidden=4, output_activation="sigmoid", learning_rate=0.8, acceptable_error=0.05, partition="none"
    )
    assert fit.settings.method == "backprop"
    assert np.abs(fit.predicted - fit.dataset.y).max() <= 0.05
    assert "(acceptable_error)" in fit.trained.stopped


def test_regularization_keeps_a_large_network_from_following_the_noise():
    fits = [fitted(wave(80, 0.3), hidden=25, regularization=switch, epochs=200) for switch in ("on", "off")]
    assert rmse(fits[0], "training") > rmse(fits[1], "training")
    assert rmse(fits[0], "test") < min(0.45, rmse(fits[1], "test"))
    assert "set regularization to off" in " ".join(fits[0].trained.notes)


@pytest.mark.parametrize("method", NAMES)
@pytest.mark.parametrize("bias", ["on", "output"])
def test_large_values_without_rescaling_are_learned_or_named(method, bias):
    frame = interaction().assign(c=lambda frame: 5e4 * frame.c, y=lambda frame: 1e4 + 1000 * frame.y)
    fit = fitted(frame, method=method, bias=bias, rescale="none", rescale_target="none", epochs=200)
    log = fit.trained.log
    assert log.errors["training"][log.epochs.index(log.kept)] == pytest.approx(rmse(fit, "training") ** 2)
    if method in ("backprop", "adam"):
        assert "Set rescale to standardization" in " ".join(fit.trained.notes)
    else:
        assert rmse(fit, "test") < (400 if bias == "on" else 2500)


def test_divergence_names_the_settings_to_change():
    frame = pd.DataFrame({"x": np.arange(1, 51), "y": 1e6 * np.arange(1, 51)})
    with pytest.raises(Problem, match=r"diverged.*learning_rate.*rescale .*rescale_target"):
        fitted(frame, method="backprop", learning_rate=10, rescale="none", rescale_target="none")


def test_a_model_no_better_than_the_mean_says_so():
    fit = fitted(wave(), method="backprop", learning_rate=1e-9, epochs=2)
    assert "no better than the mean" in " ".join(fit.trained.notes)


@pytest.mark.parametrize("method", NAMES)
@pytest.mark.parametrize(
    ("frame", "partition"), [(wave(2), "none"), (wave(5), "80/20"), (wave(20).assign(y=7.0), "60/20/20")]
)
def test_tiny_and_constant_tables_give_finite_models(method, frame, partition):
    fit = fitted(frame, method=method, partition=partition, epochs=30)
    assert np.isfinite([fit.predicted, *fit.model.interval(fit.dataset.x, 0.9)]).all()
    assert np.isfinite(list(fit.trained.log.errors.values())).all()


@pytest.mark.parametrize("method", NAMES)
def test_softmax_learns_shares(method):
    frame = normal_inputs(200, "ab")
    powers = np.exp(np.c_[frame.a, frame.b, -frame.a])
    frame[["p", "q", "r"]] = powers / powers.sum(axis=1, keepdims=True)
    fit = fitted(frame, method=method, target=["p", "q", "r"], output_activation="softmax", epochs=100)
    assert fit.predicted.sum(axis=1) == pytest.approx(1)
    assert rmse(fit, "test") < 0.04


def test_softmax_refuses_other_targets():
    with pytest.raises(Problem, match="two or more targets"):
        fitted(wave(), output_activation="softmax")
    with pytest.raises(Problem, match="sum to 1, but a, y do not"):
        fitted(interaction(), target=["a", "y"], output_activation="softmax")


def test_a_small_output_is_learned_beside_a_large_one():
    frame = wave(deviation=0.02).assign(large=lambda frame: 1e6 * frame.x)
    fit = fitted(frame, target=["y", "large"], method="conjugate_gradient", min_null_ratio=0.001)
    assert np.std(fit.predicted[:, 0] - frame.y) < 0.08


def test_a_large_network_goes_to_adam_unless_the_method_was_given():
    fit = fitted(wave(), hidden="50,50", epochs=2)
    assert (fit.settings.method, fit.settings.batch_size, fit.model.facts["Method"]) == ("adam", 64, "adam")
    assert "Adam was used" in fit.trained.notes[0]
    with pytest.raises(Problem, match="Levenberg-Marquardt takes at most"):
        fitted(wave(), hidden="80,80", method="levenberg_marquardt")
    with pytest.raises(Problem, match="the limit is 5,000,000"):
        fitted(wave(), hidden="100000,100000")


@pytest.mark.parametrize("method", NAMES)
def test_held_out_rows_change_nothing(method):
    frame, given = wave(100), {"method": method, "epochs": 15, "partition_order": "sequential"}
    changed = frame.copy()
    changed[60:] *= 5
    one, other = fitted(frame, **given), fitted(changed, **given)
    assert np.array_equal(one.model.interval(one.dataset.x, 0.9), other.model.interval(one.dataset.x, 0.9))


def test_intervals_cover_about_their_level():
    fit = fitted(wave(3000), hidden=6, partition="30/70")
    rows = fit.dataset.parts["validation"]
    lower, upper = fit.model.interval(fit.dataset.x[rows], 0.9)
    assert np.mean((lower <= fit.dataset.y[rows]) & (fit.dataset.y[rows] <= upper)) == pytest.approx(0.9, abs=0.03)


def test_runs_are_chosen_on_validation():
    given = {"hidden": 3, "epochs": 20}
    singles = [fitted(interaction(), seed=seed, **given) for seed in range(1, 6)]
    ranked = sorted(singles, key=lambda fit: rmse(fit, "validation"))
    best, median, average = (
        fitted(interaction(), seed=1, runs=5, keep=keep, **given) for keep in ("best", "median", "average")
    )
    assert best.predicted == pytest.approx(ranked[0].predicted)
    assert median.predicted == pytest.approx(ranked[2].predicted)
    assert average.predicted == pytest.approx(np.mean([fit.predicted for fit in singles], axis=0))

    ends, last = (pd.DataFrame(listing.rows, columns=listing.headings) for listing in best.trained.listings)
    assert ends.Seed[ends.Choice == "kept"].tolist() == [str(ranked[0].seed)]
    actual, predicted = singles[2].actual_and_predicted("test")
    assert ends["Test R²"][2] == pytest.approx(1 - np.mean((actual - predicted) ** 2) / actual.var())
    assert last.Epoch[last.Run == 1].tolist() == list(singles[0].trained.log.epochs[-11:])


def test_test_rows_do_not_choose_a_run():
    frame, given = interaction(200), {"hidden": 3, "epochs": 10, "runs": 6, "partition_order": "sequential"}
    changed = frame.assign(y=frame.y.where(frame.index < 160, -frame.y))
    assert np.array_equal(fitted(frame, **given).predicted, fitted(changed, **given).predicted)


@pytest.mark.parametrize("method", ["levenberg_marquardt", "backprop"])
def test_any_number_of_workers_gives_the_same_model(method, monkeypatch):
    monkeypatch.setattr(parallel, "WORTH_WORKERS_SECONDS", 0)
    fits = [fitted(wave(), method=method, runs=3, keep="average", epochs=10, workers=workers) for workers in (1, 2)]
    assert np.array_equal(fits[0].predicted, fits[1].predicted)


def test_any_number_of_blas_threads_gives_the_same_model():
    predicted = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            predicted.append(fitted(interaction(3000), hidden=40, epochs=3).predicted)
    assert predicted[0] == pytest.approx(predicted[1], abs=1e-12)


@pytest.mark.parametrize(
    "network", [{"hidden": 0}, {"hidden": 64}, {"hidden": "8,4", "hidden_activation": "relu"}], ids=str
)
def test_backprop_lowers_a_default_rate_that_overshoots(network):
    frame = normal_inputs(400, "abcdefghijklmnopqrst")
    frame["y"] = frame.sum(axis=1) + noise(400, 1)
    fit = fitted(frame, method="backprop", **network)
    assert rmse(fit, "test") < frame.y.std() / 2
    assert f"so {fit.settings.learning_rate:g} was used" in fit.notes[0]
    given = fitted(frame, method="backprop", learning_rate=fit.settings.learning_rate, **network)
    assert np.array_equal(given.predicted, fit.predicted)


def test_backprop_keeps_a_rate_that_works_or_was_given():
    assert fitted(interaction(), method="backprop", hidden=8).settings.learning_rate == 0.1
    given = fitted(interaction(), method="backprop", hidden=8, hidden_activation="tanh", learning_rate=0.1)
    assert given.settings.learning_rate == 0.1


def test_a_slow_network_gets_its_intervals_from_one_more_training(monkeypatch):
    monkeypatch.setattr(manual, "_QUICK_WEIGHTS", 1)
    texts, frame = [], wave(2000)
    fit = fitted(frame, progress=lambda share, text: texts.append(text), method="levenberg_marquardt", hidden=4)
    assert texts.count("Measuring the intervals") == 1
    assert fit.model.intervals is not None
    assert not fit.notes


def test_weights_used_as_they_are_get_a_note_on_their_units():
    frame, weights = pd.DataFrame({"a": [0.3, 0.9], "b": [0.2, 0.4], "y": [0, 1]}), np.array([[0.7, -0.8, -0.5]])
    given = {"epochs": 0, "output_activation": "sigmoid", "partition": "none"}
    assert "set rescale to none and response_correction to 0" in fitted(frame, weights, **given).notes[0]
    raw = fitted(frame, weights, rescale="none", response_correction=0, **given)
    assert raw.predicted[0, 0] == pytest.approx(0.3894, abs=1e-4)
    assert not raw.notes
