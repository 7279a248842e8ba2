"""The coding of a row, as PMML's derived fields."""

import math
from collections.abc import Iterable, Iterator

from xlnn import limits
from xlnn.data.coding import Feature, Input
from xlnn.export.new_levels import UNCOMPARED, WIDE_DIGITS, doubts_digits, has_loose_accents
from xlnn.export.pmml_tags import apply, derived_field, escaped, lines, ref, string, tag
from xlnn.export.reading import ERROR_WORDS, GAP_WORDS, averages_unknown, in_any_case, level_values, takes_gap_words
from xlnn.model import Model
from xlnn.reading.labels import cell_text

GATE = "accepted"
"""A field that is 0, or missing for a row that gets no prediction. Every neuron adds it."""
_NOTHING = '<Constant dataType="double" missing="true"/>'
_DAYS_BEFORE_EXCEL = 693_900
# The patterns have no square brackets, at which pypmml may cut a constant short.
_DAY = r"\d{4}-(?!00|\d\d-00|02-(29|30)|(02|04|06|09|11)-31)(0\d|10|11|12)-((0|1|2)\d|30|31)"
_FOURTH = "(0|2|4|6|8)(0|4|8)|(1|3|5|7|9)(2|6)"
_LEAP_DAY = rf"(\d\d(?!00)({_FOURTH})|({_FOURTH})00)-02-29"
_DATE = rf"^({_DAY}|{_LEAP_DAY})(( |t)((0|1)\d|20|21|22|23)(:(0|1|2|3|4|5)\d){{1,2}})?$"
_OUTER_SPACES = r"^(\s|\xa0)+|(\s|\xa0)+$"
_PLAIN_OR_NO_DIGITS = r"^(-?\d+(\.0|\.\d*(?!0)\d)?|\d{4}-\d\d-\d\d|\D*)$"


class Fields:
    """The derived fields that code a row."""

    def __init__(self, model: Model) -> None:
        self.coding = model.coding
        self.prefix = "xlnn_"
        while any(item.name.startswith(self.prefix) for item in (*model.coding.inputs, *model.targets)):
            self.prefix += "_"

    def own(self, key: str) -> str:
        return ref(self.prefix + key)

    def derived(self) -> Iterator[str]:
        inputs, features = self.coding.inputs, self.coding.features
        for column, item in enumerate(inputs):
            if item.kind in ("category", "date"):
                text = apply("trimBlanks", apply("replace", ref(item.name), string(_OUTER_SPACES), string(" ")))
                for key, value in ((f"text{column}", text), (f"key{column}", apply("lowercase", text))):
                    yield tag("DerivedField", value, name=self.prefix + key, optype="categorical", dataType="string")
            if item.kind == "category":
                yield self._looked_up(f"spelled{column}", f"text{column}", zip(item.levels, item.numbers, strict=True))
                yield self._looked_up(f"alike{column}", f"key{column}", _loose_spellings(item).items())
            if item.kind == "date":
                yield from self._day_count(column)
            yield self.define(f"v{column}", self._value(column, item))
        for shape, power in (("unit_l1", 1), ("unit_l2", 2)):
            if sizes := [apply("pow", apply("abs", self._scaled(f)), power) for f in features if f.shape == shape]:
                yield self.define(shape, apply("pow", apply("sum", 0, *sizes), 1 / power))
        for number, feature in enumerate(features, 1):
            yield self.define(f"x{number}", self._coded(feature))
        gaps = [apply("isMissing", self.own(f"v{column}")) for column in range(len(inputs))]
        empty = apply("and", apply("equal", 0, 0), *(apply("isMissing", ref(item.name)) for item in inputs))
        yield self.define(GATE, apply("if", apply("or", empty, *gaps), _NOTHING, 0))

    def define(self, key: str, expression: str) -> str:
        return derived_field(expression, name=self.prefix + key)

    def _value(self, column: int, item: Input) -> str:
        """The filled value or the level's number, missing where the row is refused."""
        value = ref(item.name)
        if item.kind == "boolean":
            value = apply("if", value, 1, 0)
        elif item.kind == "date":
            value = self.own(f"days{column}")
        elif item.kind == "category":
            value = self._level(column, item)
        else:
            value = apply("if", apply("greaterThan", apply("abs", value), limits.NUMBER), _NOTHING, value)
        return apply("if", self._is_gap(column), item.fill if self.coding.fills_gaps else _NOTHING, value)

    def _looked_up(self, name: str, key: str, numbers: Iterable[tuple[str, int]]) -> str:
        rows = [tag("row", tag("level", escaped(text)) + tag("number", str(number))) for text, number in numbers]
        table = tag("FieldColumnPair", field=self.prefix + key, column="level") + lines("InlineTable", rows)
        return self.define(name, tag("MapValues", table, outputColumn="number", dataType="double"))

    def _level(self, column: int, item: Input) -> str:
        value: str | float = _NOTHING
        if averages_unknown(self.coding, item) and not has_loose_accents(item):
            patterns = [_without(UNCOMPARED)]
            if doubts_digits(item):
                patterns += [_PLAIN_OR_NO_DIGITS, _without(WIDE_DIGITS)]
            value = 0
            for pattern in patterns:
                value = apply("if", apply("matches", self.own(f"text{column}"), string(pattern)), value, _NOTHING)
        for found in (self.own(f"alike{column}"), self.own(f"spelled{column}")):
            value = apply("if", apply("isMissing", found), value, found)
        return str(value)

    def _is_gap(self, column: int) -> str:
        item = self.coding.inputs[column]
        missing = apply("isMissing", ref(item.name))
        numbers = [float(code) for code in item.gap_codes if not isinstance(code, str)]
        if item.kind == "number" and numbers:
            return apply("if", missing, missing, apply("isIn", ref(item.name), *numbers))
        if item.kind not in ("category", "date"):
            return missing
        words = {*ERROR_WORDS, *(GAP_WORDS if takes_gap_words(item) else ())} - set(map(str.lower, item.levels))
        words |= {*map(cell_text, item.gap_codes), *map(repr, numbers)}
        key = self.own(f"key{column}")
        blank = apply("equal", apply("concat", key, string(".")), string("."))
        return apply("if", missing, missing, apply("or", blank, apply("isIn", key, *map(string, sorted(words)))))

    def _day_count(self, column: int) -> Iterator[str]:
        """From 2024-03-01, perhaps with a time, or from a day count. The year is taken to start in March."""
        key = self.own(f"key{column}")
        padded = apply("concat", key, string(" 00:00:00" * 3))  # an engine may compute both branches of an if
        is_date = apply("matches", key, string(_DATE))
        for at, (start, length) in enumerate([(1, 4), (6, 2), (9, 2), (12, 2), (15, 2), (18, 2)]):
            place = (tag("Constant", str(number), dataType="integer") for number in (start, length))
            yield self.define(f"part{column}_{at}", apply("if", is_date, apply("substring", padded, *place), _NOTHING))
        year, month, day, *clock = (self.own(f"part{column}_{at}") for at in range(6))
        early = apply("if", apply("lessThan", month, 3), 1, 0)
        year, month = apply("-", year, early), apply("sum", month, apply("*", 12, early), -3)
        leaps = [apply("*", sign, apply("floor", apply("/", year, n))) for sign, n in ((1, 4), (-1, 100), (1, 400))]
        months = apply("floor", apply("/", apply("+", apply("*", 153, month), 2), 5))
        whole = apply("sum", apply("*", 365, year), *leaps, months, day, -_DAYS_BEFORE_EXCEL)
        whole = apply("-", whole, apply("if", apply("lessThan", whole, 61), 1, 0))  # Excel counts a 29 February 1900
        time = apply("sum", *(apply("/", part, n) for part, n in zip(clock, (24, 1440, 86400), strict=True)))
        is_count = apply("matches", key, string(r"^-?\d+(\.\d*)?$"))
        yield self.define(f"count{column}", apply("if", is_count, key, _NOTHING))
        yield self.define(f"days{column}", apply("if", is_date, apply("+", whole, time), self.own(f"count{column}")))

    def _scaled(self, feature: Feature) -> str:
        return apply("/", apply("-", self.own(f"v{feature.input}"), feature.center), feature.scale)

    def _coded(self, feature: Feature) -> str:
        z = self._scaled(feature)
        match feature.shape:
            case "linear":
                value = z
            case "asinh":  # from |z|, since z + √(z² + 1) cancels for negative z
                root = apply("sqrt", apply("+", apply("pow", z, 2), 1))
                size = apply("ln", apply("+", apply("abs", z), root))
                value = apply("*", apply("if", apply("lessThan", z, 0), -1, 1), size)
            case "logistic":
                value = sigmoid(z)
            case "at_most" | "at_least" | "level":
                test = {"at_most": "lessOrEqual", "at_least": "greaterOrEqual", "level": "equal"}[feature.shape]
                value = apply("if", apply(test, z, 0), 1, 0)
            case "missing":
                value = apply("if", self._is_gap(feature.input), 1, 0)
            case "bit":
                value = _remainder(apply("floor", z), 2)
            case "sine":
                value = apply("sin", apply("*", 2 * math.pi, _remainder(z, 1)))
            case "weekday":
                value = apply("if", apply("equal", _remainder(apply("floor", z), 7), 0), 1, 0)
            case _:
                norm = self.own(feature.shape)
                value = apply("if", apply("equal", norm, 0), 0, apply("/", z, norm))
        for bound, limit in (("max", feature.low), ("min", feature.high)):
            value = apply(bound, value, limit) if math.isfinite(limit) else value
        if feature.shape in ("level", "bit"):
            value = apply("if", apply("equal", self.own(f"v{feature.input}"), 0), feature.average, value)
        return value


def _without(characters: str) -> str:
    return f"(?s)^(?!.*({'|'.join(characters)})).*$"


def sigmoid(z: str) -> str:
    return apply("+", 0.5, apply("*", 0.5, apply("tanh", apply("*", 0.5, z))))


def _remainder(value: str, divisor: int) -> str:
    """Never negative, whatever an engine's modulo does."""
    return apply("-", value, apply("*", divisor, apply("floor", apply("/", value, divisor))))


def _loose_spellings(item: Input) -> dict[str, int]:
    """Levels' numbers by the other lower-case texts that stand for them. An engine makes 1.0 of the number 1."""
    numbers: dict[str, int] = {}
    for level, number, (_, value), any_case in zip(
        item.levels, item.numbers, level_values(item), in_any_case(item), strict=True
    ):
        if value is not None:
            numbers |= {repr(value): number, cell_text(value): number}
        if any_case:
            numbers[level.lower()] = number
    return numbers
