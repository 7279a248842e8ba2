"""The sheets that xlnn makes."""

import re
from typing import NamedTuple

SETUP = "NN_Setup"
SETUP_TAB_COLOUR = "#E5B83B"


class Section(NamedTuple):
    """Result sheets that stand together."""

    tab_colour: str
    sheets: dict[str, str]
    """What follows the model's name and an underscore in each sheet's name, with the label of its link."""


QUALITY = Section(
    "#2F6DB5", {"Output": "Summary", "Importance": "Importance", "ValidationScore": "Validation", "TestScore": "Test"}
)
USES = Section(
    "#3E9B6B",
    {
        "Formula": "Calculator",
        "NewScore": "New data",
        "Explain": "Explain",
        "Optimize": "Optimize",
        "Forecast": "Forecast",
        "Simulation": "Simulation",
    },
)
STUDIES = Section(
    "#7E57A8", {"Explore": "Explore", "CrossValidation": "Cross-validation", "Search": "Search", "Compare": "Compare"}
)
MACHINERY = Section(
    "#8A94A3",
    {
        "ValidationLiftChart": "Validation lift",
        "TestLiftChart": "Test lift",
        "TrainingLiftChart": "Training lift",
        "TrainingScore": "Training",
        "TrainLog": "Training log",
        "Stored": "Stored model",
    },
)
"""These come after the other sheets of every model, and are not printed."""
_SECTIONS = QUALITY, USES, STUDIES, MACHINERY

RESULTS = {kind: label for section in _SECTIONS for kind, label in section.sheets.items()}
"""In the order of their tabs."""

OF_THE_DATA = ("Forecast", "Explore", "Search", "CrossValidation")
"""The sheets that do not describe the stored model, and so stay true when it is trained again."""
OF_THE_MODEL = tuple(kind for kind in RESULTS if kind not in OF_THE_DATA)


def is_setup_name(sheet: str) -> bool:
    """NN_Setup has a number after it where that name was taken."""
    return bool(re.fullmatch(rf"(?i){SETUP}\d*", sheet))


def is_result_name(sheet: str) -> bool:
    return result_of(sheet) is not None


class Result(NamedTuple):
    model: str
    """In lower case."""
    kind: str
    section: Section


def result_of(sheet: str) -> Result | None:
    """What a sheet's name says, if it is that of a result."""
    for section in _SECTIONS:
        for kind in section.sheets:
            if match := re.fullmatch(rf"(?i)(\w+)_{kind}", sheet):
                return Result(match[1].lower(), kind, section)
    return None
