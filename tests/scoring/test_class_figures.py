import numpy as np
import pytest
from sklearn import metrics

from xlnn.analysis.class_scores import by_class, class_scores, confusion_matrix
from xlnn.output_kind import Classes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")


def same(value):
    return pytest.approx(value, rel=1e-9, abs=1e-12, nan_ok=True)


def drawn_rows(seed):
    """By turns with ties, certain and wrong rows, weights, and classes that no row has."""
    rng = np.random.default_rng(seed)
    rows, classes = rng.choice([1, 4, 30, 200]), rng.choice([2, 2, 3, 6])
    sizes = rng.integers(0, 4, (rows, classes)) if seed % 2 else rng.gamma(0.5, size=(rows, classes))
    sizes[sizes.sum(axis=1) == 0] = 1
    actual = rng.choice(rng.permutation(classes)[: classes - (seed % 5 == 0)], rows)
    weight = [None, rng.integers(1, 5, rows).astype(float), rng.lognormal(0, 2, rows)][seed % 3]
    return actual, sizes / sizes.sum(axis=1, keepdims=True), weight


@pytest.mark.parametrize("seed", range(60))
def test_every_figure_is_scikit_learns(seed):
    actual, probabilities, weight = drawn_rows(seed)
    labels, chosen = list(range(probabilities.shape[1])), probabilities.argmax(axis=1)
    weighted, occurring, of_interest = {"sample_weight": weight}, np.union1d(actual, chosen), seed // 2 % 2
    classes = Classes(tuple("yes" if at == of_interest else f"kind {at}" for at in labels))
    scores = class_scores(classes, np.eye(len(labels))[actual], probabilities, weight)
    each = by_class(actual, probabilities, weight)

    matrix = metrics.confusion_matrix(actual, chosen, labels=labels, **weighted)
    assert confusion_matrix(actual, chosen, len(labels), weight) == same(matrix)
    assert scores.accuracy == same(metrics.accuracy_score(actual, chosen, **weighted))
    assert scores.log_loss == same(metrics.log_loss(actual, probabilities, labels=labels, **weighted))
    shares = metrics.precision_recall_fscore_support(actual, chosen, **weighted)[:3]
    assert np.array(each[:3])[:, occurring] == same(np.array(shares))
    assert np.isnan(np.delete(each, occurring, axis=1)).all()
    areas = [metrics.roc_auc_score(actual == at, probabilities[:, at], **weighted) for at in labels]
    assert each.auc == same(areas)
    if len(labels) == 2:
        assert scores[2:6] == same([figure[of_interest] for figure in each])
        return
    assert scores[2:5] == same(metrics.precision_recall_fscore_support(actual, chosen, average="macro", **weighted)[:3])
    if len(set(actual)) == len(labels):
        assert scores.auc == same(metrics.roc_auc_score(actual, probabilities, multi_class="ovr", **weighted))


def test_without_rows_every_figure_is_undefined():
    n, *figures = class_scores(Classes(("a", "b", "c")), np.zeros((0, 3)), np.zeros((0, 3)))
    assert n == 0
    assert np.isnan(figures).all()
