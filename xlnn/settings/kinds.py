"""The kinds of value that a setting can have: how each is read from a flag, a cell or a keyword, and shown again."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real
from typing import Any

Shown = str | float | None

_ON_AND_OFF = dict.fromkeys(("yes", "true", "1"), "on") | dict.fromkeys(("no", "false", "0"), "off")


class Kind:
    """Text as it is. `parse` raises ValueError for anything that is not what `expects` describes."""

    @property
    def expects(self) -> str:
        return "text"

    @property
    def options(self) -> tuple[str, ...]:
        """What a drop-down offers."""
        return ()

    def parse(self, value: object) -> Any:
        return as_text(value)

    def show(self, value: Any) -> Shown:
        return value if value is None or isinstance(value, str | int | float) else str(value)


def as_text(value: object) -> str:
    """A cell hands over 8 as 8.0."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value).strip()


def as_word(value: object) -> str:
    """`Levenberg-Marquardt` and `levenberg_marquardt` are one word."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return re.sub(r"[\s_-]+", "_", as_text(value).casefold())


def as_number(value: object) -> float:
    if isinstance(value, bool):
        raise ValueError(value)
    if isinstance(value, Real):
        number = float(value)
    else:
        text = str(value).strip()
        # 1,000 could be a thousand or one, so only a comma that cannot mark thousands is taken as a decimal comma.
        if not re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+%?", text):
            text = text.replace(",", ".")
        number = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not math.isfinite(number):
        raise ValueError(value)
    return number


def as_list(value: object, separators: str = ",") -> list[object]:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(value)
    return [part for part in re.split(f"[{separators}]", as_text(value)) if part.strip()]


class Choice(Kind):
    def __init__(self, *words: str) -> None:
        self.words = words

    @property
    def expects(self) -> str:
        return ", ".join(self.words[:-1]) + " or " + self.words[-1]

    @property
    def options(self) -> tuple[str, ...]:
        return self.words

    def parse(self, value: object) -> Any:
        word = as_word(value).replace("isation", "ization")
        return self.words[self.words.index(word if word in self.words else _ON_AND_OFF.get(word, word))]


class Switch(Choice):
    def __init__(self) -> None:
        super().__init__("on", "off")

    def parse(self, value: object) -> bool:
        return bool(super().parse(value) == "on")

    def show(self, value: bool) -> Shown:
        return as_word(value)


@dataclass(frozen=True)
class Number(Kind):
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    above_low: bool = False
    words: tuple[str, ...] = ()
    """Words that may stand in place of a number."""

    @property
    def expects(self) -> str:
        low, high = f"{self.low:,.12g}", f"{self.high:,.12g}"
        span = ""
        if math.isfinite(self.low):
            span = f" above {low}" if self.above_low else f" from {low}"
            span += f" up to {high}" if math.isfinite(self.high) else "" if self.above_low else " up"
        return ", or ".join([("a whole number" if self.whole else "a number") + span, *self.words])

    def parse(self, value: object) -> float | str:
        if as_word(value) in self.words:
            return as_word(value)
        if self.whole and isinstance(value, str) and re.fullmatch(r"\s*[1-9]\d{0,2}(,\d{3})+\s*", value):
            value = value.replace(",", "")
        number = as_number(value)
        inside = self.low <= number <= self.high and not (self.above_low and number == self.low)
        if not inside or (self.whole and not number.is_integer()):
            raise ValueError(value)
        return int(number) if self.whole else number


class Share(Number):
    """From 0 to 1, which people also type as 90 or 90%."""

    def parse(self, value: object) -> float | str:
        number = as_number(value)
        return super().parse(number / 100 if number > 1 and not as_text(value).endswith("%") else number)


def Whole(low: float, high: float = math.inf, words: tuple[str, ...] = ()) -> Number:
    return Number(low, high, whole=True, words=words)


SEED = Whole(0, 2**32 - 1)


class Names(Kind):
    """Column headings. Text stays in one piece, since only the table can tell whether a comma is part of a heading."""

    @property
    def expects(self) -> str:
        return "column headings, with commas between them"

    def parse(self, value: object) -> tuple[str, ...]:
        names = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        return tuple(as_text(name) for name in names)

    def show(self, value: tuple[str, ...]) -> Shown:
        return ", ".join(value)


class Layers(Kind):
    @property
    def expects(self) -> str:
        return "the neurons in each hidden layer, such as 8 or 8,4, or 0 for no hidden layer"

    def parse(self, value: object) -> tuple[int, ...]:
        sizes = tuple(int(Whole(0).parse(size)) for size in as_list(value, r",;\sxX×"))
        if sizes in ((), (0,)):
            return ()
        if 0 in sizes:
            raise ValueError(value)
        return sizes

    def show(self, value: tuple[int, ...]) -> Shown:
        return ",".join(map(str, value)) or "0"


class Shares(Kind):
    """The training, validation and test percentages."""

    @property
    def expects(self) -> str:
        return "two or three percentages that add up to 100, such as 60/20/20 or 70/30, or thirds, or none"

    @property
    def options(self) -> tuple[str, ...]:
        return ("60/20/20", "70/15/15", "80/10/10", "60/40", "80/20", "thirds", "none")

    def parse(self, value: object) -> tuple[float, float, float]:
        if as_word(value) == "thirds":
            return (100 / 3, 100 / 3, 100 / 3)
        if as_word(value) == "none":
            return (100.0, 0.0, 0.0)
        shares = [as_number(as_text(part).rstrip("%")) for part in as_list(value, r"/,;:\s")]
        if sum(shares) <= 1 + 1e-9:
            shares = [round(100 * share, 12) for share in shares]
        if len(shares) == 1:
            shares.append(100 - shares[0])
        if not 2 <= len(shares) <= 3 or abs(sum(shares) - 100) > 1e-6 or shares[0] <= 0 or min(shares) < 0:
            raise ValueError(value)
        return (shares[0], shares[1], shares[2] if len(shares) == 3 else 0.0)

    def show(self, value: tuple[float, float, float]) -> Shown:
        for word in ("thirds", "none"):
            if value == self.parse(word):
                return word
        return "/".join(f"{share:.12g}" for share in (value if value[2] else value[:2]))


class Span(Kind):
    """The word automatic, or the lowest and the highest value. An end that is left out is infinite."""

    @property
    def expects(self) -> str:
        return "automatic, none, or the lowest and the highest value, such as 0:100, or 0: for no upper limit"

    @property
    def options(self) -> tuple[str, ...]:
        return ("automatic", "none", "0:", "0:1", "0:100")

    def parse(self, value: object) -> tuple[float, float] | str:
        if as_word(value) == "automatic":
            return "automatic"
        ends = ["", ""] if as_word(value) == "none" else value.split(":") if isinstance(value, str) else as_list(value)
        low, high = (
            endless if as_word(end) in ("", "none") or end == endless else as_number(end)
            for end, endless in zip(ends, (-math.inf, math.inf), strict=True)
        )
        if low >= high:
            raise ValueError(value)
        return low, high

    def show(self, value: tuple[float, float] | str) -> Shown:
        if isinstance(value, str):
            return value
        ends = [f"{end:.15g}" if math.isfinite(end) else "" for end in value]
        return ":".join(ends) if any(ends) else "none"


class PerColumn(Kind):
    """A few values for each of some columns: `Age=ramp:20:60,Colour=binary`, or a mapping. An empty one is None."""

    def __init__(self, example: str, **parts: Kind) -> None:
        self.example = example
        self.parts = parts

    @property
    def expects(self) -> str:
        return f"column={':'.join(self.parts)} for each column, such as {self.example}"

    def parse(self, value: object) -> dict[str, tuple[Any, ...]]:
        if isinstance(value, str):
            # A heading may hold a comma or an equals sign, and the values hold neither.
            pairs = re.findall(r"(.+?)=([^=,]*)(?:,|$)", value)
            if ",".join(map("=".join, pairs)) != value.removesuffix(","):
                raise ValueError(value)
            value = dict(pairs)
        if not isinstance(value, dict):
            raise ValueError(value)
        return {as_text(name): self._parse_one(given) for name, given in value.items()}

    def _parse_one(self, given: object) -> tuple[Any, ...]:
        values = given.split(":") if isinstance(given, str) else as_list(given)
        values = [*values, *[None] * (len(self.parts) - len(values))]
        pairs = zip(self.parts.values(), values, strict=True)
        return tuple(None if part in (None, "") else kind.parse(part) for kind, part in pairs)

    def show(self, value: dict[str, tuple[Any, ...]]) -> Shown:
        texts = {
            name: ":".join("" if part is None else as_text(part) for part in parts) for name, parts in value.items()
        }
        return ", ".join(f"{name}={text.rstrip(':')}" for name, text in texts.items())
