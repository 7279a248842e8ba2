"""What the VBA side needs to know of the Python side: the worksheet functions and how errors travel."""

from typing import NamedTuple

ERROR_MARK = "\uffff"
"""Text of this character and a number stands for CVErr(number). No workbook can hold the character."""


class Argument(NamedTuple):
    name: str
    help: str
    optional: bool = False
    open_ended: bool = False
    """Whether VBA cuts whole columns off at their last filled row, so that a million rows need not cross to Python."""


class Function(NamedTuple):
    """The function of this name in `functions.py` takes the calling cell, and then these arguments."""

    name: str
    help: str
    arguments: tuple[Argument, ...]
    slow: bool = False
    """Whether VBA keeps from Python the calls whose result Excel would throw away."""


_ROWS = Argument(
    "rows",
    "One row of inputs or a block. With a heading row, columns match by name; without, by the model's order.",
    open_ended=True,
)
_MODEL = Argument("model", "The model's name, as on its sheets. Default: the model that NN_Setup names.", True)

FUNCTIONS = (
    Function("NN_PREDICT", "Predicts each row with the neural network stored in this workbook.", (_ROWS, _MODEL)),
    Function(
        "NN_INTERVAL",
        "Gives the lower and the upper bound of each row's prediction interval.",
        (_ROWS, Argument("level", "The share of actual values that should fall inside. Default: 90%.", True), _MODEL),
    ),
    Function(
        "NN_PROBABILITY",
        "Gives each row's probability of each class, or of one.",
        (_ROWS, Argument("class_name", "The class, as in the data. Default: a column for each class.", True), _MODEL),
    ),
    Function(
        "NN_EXPLAIN",
        "Gives the average prediction and what each input adds to it. Together they make each row's prediction.",
        (_ROWS, _MODEL),
    ),
    Function(
        "NN_SCORE",
        "Gives one figure of how well the trained model predicts.",
        (
            Argument("metric", "Such as RMSE, R2 or MAPE, and for classes Accuracy, AUC or LogLoss."),
            Argument("partition", "training, validation or test. Default: the last of these that has rows.", True),
            _MODEL,
        ),
    ),
    Function("NN_IMPORTANCE", "Lists the model's inputs, the most important first, each with its share.", (_MODEL,)),
    Function(
        "NN_FORECAST",
        "Forecasts a series at the given dates, as FORECAST.ETS does, with neural networks beside the smoothing.",
        (
            Argument("target_dates", "The date to forecast for, or a range of them.", open_ended=True),
            Argument("values", "The past values."),
            Argument("timeline", "Their dates or numbers, with a regular step, in any order."),
            Argument("seasonality", "The steps in a season. 0 for none. Default: 1, which finds it.", True),
            Argument("data_completion", "0 takes a missing step as zero. Default: 1, which takes it as unknown.", True),
        ),
        slow=True,
    ),
    Function(
        "NN_FIT",
        "Trains a neural network on known values and predicts new ones, as TREND does with a straight line.",
        (
            Argument("known_y", "The known outputs, in a column: numbers, or text for classes."),
            Argument("known_x", "The inputs for those outputs, a row for each."),
            Argument("new_x", "The inputs to predict from, in the same columns.", open_ended=True),
            Argument("effort", "quick, standard or thorough. Default: standard.", True),
        ),
        slow=True,
    ),
)
