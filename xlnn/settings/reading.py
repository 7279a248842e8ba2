"""Settings for what a file's bytes and a table's cells stand for."""

import io
from dataclasses import dataclass

from xlnn.settings.declare import Group
from xlnn.settings.kinds import Kind, as_list, as_text

data = Group("Data")


class _Encoding(Kind):
    @property
    def expects(self) -> str:
        return "the name of a text encoding, such as utf-8, cp1252, cp1250, cp1251 or shift_jis"

    def parse(self, value: object) -> str:
        try:
            return io.TextIOWrapper(io.BytesIO(), as_text(value)).encoding
        except LookupError:
            raise ValueError(value) from None


class _Codes(Kind):
    """With semicolons between them, a code may hold a comma."""

    @property
    def expects(self) -> str:
        return "numbers or words with commas between them, such as -999, unknown or Glucose=0, or automatic, or none"

    def parse(self, value: object) -> tuple[str, ...]:
        return tuple(map(as_text, as_list(value, ";" if ";" in str(value) else ",")))

    def show(self, value: tuple[str, ...]) -> str:
        return "; ".join(value) + ";" if any("," in code for code in value) else ", ".join(value)


@dataclass(frozen=True)
class ReadingSettings:
    missing_codes: tuple[str, ...] = data(
        "Codes for a gap",
        ("automatic",),
        _Codes(),
        "Numbers or words that stand for a gap, such as -999, or Glucose=0 for one column. Automatic finds the likes "
        "of -999, and none finds nothing.",
    )
    encoding: str | None = data(
        "Encoding of a text file",
        None,
        _Encoding(),
        "A text file's encoding, such as cp1250, where the guess is wrong.",
    )

    @property
    def finds_codes(self) -> bool:
        return "automatic" in map(str.lower, self.missing_codes)

    @property
    def named_codes(self) -> list[str]:
        """None, with a capital, is what Python writes for a gap."""
        return [code for code in self.missing_codes if code.lower() != "automatic" and code != "none"]
