"""The sheets that xlnn makes."""

import re

SETUP = "NN_Setup"

RESULTS = {
    "Output": "Summary",
    "TrainLog": "Training log",
    "TrainingScore": "Training",
    "ValidationScore": "Validation",
    "TestScore": "Test",
    "TrainingLiftChart": "Training lift",
    "ValidationLiftChart": "Validation lift",
    "TestLiftChart": "Test lift",
    "NewScore": "New data",
    "Forecast": "Forecast",
    "Simulation": "Simulation",
    "Explain": "Explain",
    "Optimize": "Optimize",
    "Formula": "Calculator",
    "Stored": "Stored model",
    "Explore": "Explore",
    "Search": "Search",
    "Importance": "Importance",
    "CrossValidation": "Cross-validation",
    "Compare": "Compare",
}
"""What follows the model's name and an underscore in each result sheet's name, with the label of its link."""

OF_THE_DATA = ("Forecast", "Explore", "Search", "CrossValidation")
"""The sheets that do not describe the stored model, and so stay true when it is trained again."""
OF_THE_MODEL = tuple(kind for kind in RESULTS if kind not in OF_THE_DATA)


def is_setup_name(sheet: str) -> bool:
    """NN_Setup has a number after it where that name was taken."""
    return bool(re.fullmatch(rf"(?i){SETUP}\d*", sheet))


def is_result_name(sheet: str) -> bool:
    return bool(re.fullmatch(rf"(?i)\w+_({'|'.join(RESULTS)})", sheet))
