import numpy as np
import pytest
from support.made_up import fitted, rmse, wave

from xlnn.network.gradients import Epoch
from xlnn.network.stopping import Stopping
from xlnn.problems import Problem
from xlnn.progress import quiet
from xlnn.settings import choose
from xlnn.training.manual.methods import NAMES

OFF = {"patience": 0, "min_change": 0, "min_null_ratio": 0}


@pytest.mark.parametrize(
    ("mses", "given", "rule", "last", "kept"),
    [
        ([0.9, 0.8, 0.7, 0.6], {"epochs": 3}, "epochs", 3, 3),
        ([0.9, 0.5, 0.6, 0.4, 0.5, 0.45, 0.1], {"patience": 2}, "patience", 6, 4),
        ([0.9, 0.5, 0.499, 0.1], {"min_change": 0.01}, "min_change", 3, 3),
        ([0.5, 0.7, 0.699, 0.499, 0.1], {"min_change": 0.01}, "converged", 5, 5),
        ([0.9, 0.11, 0.09, 0.01], {"min_null_ratio": 0.1}, "min_null_ratio", 3, 3),
        ([0.9, 0.21, 0.19, 0.01], {"r2_threshold": 0.8}, "r2_threshold", 3, 3),
        ([0.9, 0.26, 0.24, 0.01], {"acceptable_error": 5}, "acceptable_error", 3, 3),
        ([0.9, 0.5, 1e9, 0.1], {}, "diverged", 2, 2),
        ([0.9, np.nan], {}, "diverged", 1, 1),
    ],
)
def test_each_rule_fires_at_its_epoch(mses, given, rule, last, kept):
    """The targets have a variance of 1, and one rescaled unit is 10 of their own."""
    y = np.array([[-1.0], [1.0]])
    start, *epochs = (Epoch(np.array([float(at)]), y * np.sqrt(mse)) for at, mse in enumerate([1, *mses]))
    stopping = Stopping(choose(OFF | given), y, y[:0], None, np.array([10.0]), np.inf)
    history = stopping.run(iter(epochs), start, False, quiet)
    assert (history.rule, max(history.squares), history.kept, history.weights[0]) == (rule, last, kept, kept)


@pytest.mark.parametrize("method", NAMES)
@pytest.mark.parametrize(
    "rule",
    [
        {"epochs": 3},
        {"max_seconds": 1e-9},
        {"patience": 1, "error_partition": "validation"},
        {"min_change": 0.5},
        {"min_null_ratio": 0.7},
        {"acceptable_error": 1.5},
        {"r2_threshold": 0.3},
    ],
    ids=lambda rule: next(iter(rule)),
)
def test_every_method_obeys_every_rule_and_logs_what_it_kept(method, rule):
    fit = fitted(wave(), method=method, **OFF | rule)
    log = fit.trained.log
    assert f"({next(iter(rule))})" in fit.trained.stopped
    for partition, errors in log.errors.items():
        assert errors[log.epochs.index(log.kept)] == pytest.approx(rmse(fit, partition) ** 2)
    if "acceptable_error" not in rule:
        assert log.kept == log.epochs[np.argmin(log.errors[fit.settings.error_partition])]


@pytest.mark.parametrize("runs", [1, 4])
def test_ctrl_c_keeps_the_best_so_far(runs):
    def press(share, doing):
        if doing == "Epoch 6":
            raise KeyboardInterrupt

    fit = fitted(wave(), progress=press, hidden=5, runs=runs, refit=True)
    assert "(interrupted)" in fit.trained.stopped
    assert fit.model.predict(fit.dataset.x) == pytest.approx(fitted(wave(), hidden=5, epochs=5).predicted)
    assert "may be too narrow" in " ".join(fit.trained.notes)


def test_watching_validation_needs_validation_rows():
    with pytest.raises(Problem, match="no validation rows"):
        fitted(wave(), error_partition="validation", partition="none")
