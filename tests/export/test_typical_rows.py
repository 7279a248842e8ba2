import numpy as np
import pytest

from xlnn.data.dataset import Variable
from xlnn.training.typical import own_rows, typical_rows


@pytest.mark.parametrize("seed", range(30))
def test_each_common_level_and_each_fifth_is_found_again_in_its_own_row(seed):
    rng = np.random.default_rng(seed)
    count = int(rng.integers(8, 150))
    kinds = rng.choice(["number", "category", "boolean"], 6).tolist()
    draw = {"number": lambda: rng.integers(0, 20, count), "category": lambda: rng.geometric(0.25, count) - 1}
    x = np.column_stack([draw.get(kind, lambda: rng.random(count) < 0.1)() for kind in kinds]).astype(float)
    x[rng.random(x.shape) < 0.1] = np.nan
    inputs = [Variable(f"x{at}", kind) for at, kind in enumerate(kinds)]
    typical = typical_rows(inputs, x)
    own = own_rows(inputs, typical)
    assert sorted(row for rows in own for row in rows) == list(range(1, len(typical)))
    for at, kind in enumerate(kinds):
        if kind == "number":
            lowest, highest = typical[own[at], at]
            assert not lowest > typical[0, at]
            assert not highest < typical[0, at]
            continue
        levels, counts = np.unique(x[:, at][~np.isnan(x[:, at])], return_counts=True)
        assert sorted(typical[own[at], at]) == levels[counts >= 5].tolist()


def test_no_typical_row_describes_one_person():
    person = np.repeat(np.arange(20.0), 6)
    x = np.column_stack([person, person == 0, np.where(person == 0, 900.0, person)])
    inputs = [Variable("Name", "category", role="group"), Variable("Job", "category"), Variable("Pay")]
    assert 900 not in typical_rows(inputs, x)
    assert 900 not in typical_rows(inputs[1:], x[:, 1:], person.astype(int))
    assert 900 in typical_rows(inputs[1:], x[:, 1:])


def test_a_column_that_few_rows_fill_gives_none_of_its_values():
    x = np.column_stack([np.repeat([0.0, 1.0], 10), [7.0, *[np.nan] * 9, *[1.0] * 10]])
    assert 7 not in typical_rows([Variable("Job", "category"), Variable("Bonus")], x)
