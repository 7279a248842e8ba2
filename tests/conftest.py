from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--excel", action="store_true", help="run tests/live on real Excel, in place of LibreOffice")


@pytest.fixture(scope="session")
def shared():
    """Real tables, workbooks and published figures that are kept beside the repository, not in it."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("there is no shared folder beside the repository")
    return folder


@pytest.fixture
def houses():
    """A made-up table with a curve, an interaction, a category and gaps. The noise has a deviation of 5."""
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {
            "Size": rng.uniform(40, 200, 240).round(1),
            "Age": rng.integers(0, 60, 240).astype(float),
            "Town": rng.choice(["Ash", "Birch", "Cedar"], 240),
            "Garage": rng.integers(0, 2, 240),
        }
    )
    per_metre = frame.Town.map({"Ash": 1.0, "Birch": 1.5, "Cedar": 2.2})
    frame["Price"] = (frame.Size * per_metre + 80 * np.exp(-frame.Age / 15) + 12 * frame.Garage).round(2)
    frame["Price"] += rng.normal(0, 5, 240).round(2)
    frame.loc[[7, 31, 90, 155], "Age"] = np.nan
    return frame
