"""Whether a column names people. As an input, its levels would go into the stored model and into every export."""

import re
import unicodedata
from functools import cache
from importlib.resources import files

from xlnn.reading.cells import GAPS
from xlnn.reading.column import DataColumn
from xlnn.reading.labels import cell_text, heading_words

_CELLS_LOOKED_AT = 300
_FEWEST_PEOPLE = 3
_MANY_PEOPLE = 15

_STREET = (
    r"st|street|rd|road|ave?|avenue|blvd|boulevard|ln|lane|dr|drive|way|ct|court|pl|place|terrace|close|crescent|cir"
    r"|circle|sq|square|hwy|highway|pkwy|parkway"
)
_HOUSE = r"\d{1,5}[a-z]?"
# What the cells are, how they show it alone, and the headings under which a looser form will do.
_FORMS = {
    "e-mail addresses": (r"(.*[\s<:])?[^@\s]+@[^@\s]+\.[a-z]{2,}\b.*", r"e ?mail( address)?|mail", r"\S+@\S+"),
    "national or bank ids": (
        r"\d{3}-\d\d-\d{4}|[a-z]{2} ?\d\d ?\d\d ?\d\d ?[a-d]|\d{3}\.\d{3}\.\d{3}-\d\d"
        r"|[a-z]{6}\d\d[a-z]\d\d[a-z]\d{3}[a-z]|[a-z]{2}\d\d( ?[a-z\d]{4}){3,7}( ?\d{1,3})?(?<=\d)",
        r"ssn|social (security|insurance)|national (id|insurance|identity)|passport|nino|nhs|tax(payer)? id|iban"
        r"|personnummer|bsn|cpf|dni|nif|pesel|aadhaa?r|(credit )?card|drivers? (s )?licen[cs]e",
        r"(?=(\D*\d){6})[a-z\d ./-]{7,34}",
    ),
    "phone numbers": (
        r"\+\d{1,3}[ .-]?\(?\d[\d ().-]{6,14}\d|(1[ .-])?(\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4}"
        r"|0\d{2,4}[ /]\d{3,4} ?\d{3,4}",
        r"(tele|cell)?phone|tel|mobile|cell|fax|tele?fono?|telephone|handy|whatsapp|contact",
        r"(?=(\D*\d){7})(?!\d+\.\d+$)\+?[\d ()./x-]{7,24}",
    ),
    "street addresses": (
        rf"(.*, )?{_HOUSE},? (\S+ ){{1,4}}({_STREET})\b\.?([ ,].*)?|{_HOUSE},? (rue|avenue|boulevard|chemin) .+"
        rf"|.*(stra(ss|ß)e|str\.|weg|gasse|allee|platz|straat|laan|gatan|vej) {_HOUSE}(,.*)?"
        rf"|(calle|avenida|via|rua|ul\.) \D+ {_HOUSE}(,.*)?",
        r"address|addr|street|adresse|anschrift|stra(ss|ß)e|direccion|indirizzo",
        r"(?=.*\d)(?=.*[^\W\d]{3}).+ .+ .+|\D{5,} \d+|\d+ \D{5,}",
    ),
}
_NAME = re.compile(r"[^\W\d_]+(['.,-]{0,2} ?[^\W\d_]++){0,5}+\.?")
_TITLED = re.compile(r"(^|, )(mr|mrs|ms|miss|dr|prof|herr|frau|mme)\.? ")
_PERSON = (
    r"person|employee|worker|staff|customer|client|patient|student|pupil|teacher|doctor|physician|surgeon|nurse|manager"
    r"|supervisor|owner|tenant|buyer|seller|agent|rep|salesperson|salesman|driver|operator|technician|inspector|player"
    r"|member|applicant|candidate|respondent|participant|author|contact|user|donor|guest|passenger|mitarbeiter|kunde"
)
_ALSO_FIRMS = ("customer", "client", "buyer", "seller", "operator", "owner", "kunde")
_SURELY_NAMES = re.compile(
    r"(.* )?((first|last|full|given|family|middle|maiden|sur|fore|user) ?name|vorname|nachname|prenom|apellidos?)"
)
_OF_A_PERSON = re.compile(rf"(.* )?({_PERSON})( ?name)?|name of .*({_PERSON})|.+ (by|to)")
_OF_A_THING = re.compile(
    r"\b(city|town|county|state|country|region|district|place|location|site|station|airport|school|store|shop|branch"
    r"|product|item|brand|make|model|company|firm|supplier|vendor|team|species|variety|storm|hurricane|dog|pet)\b"
)
_OF_A_FIRM = re.compile(r"\b(inc|ltd|llc|plc|gmbh|ag|corp|co|company|group|bank|sons|university|college|hospital)\b")


def names_people(column: DataColumn) -> str:
    """What the cells are, such as "phone numbers". Empty if they name nobody, as codes such as S001 do."""
    if column.kind not in ("number", "category"):
        return ""
    words = _plain(heading_words(column.name))
    rows = (~column.typed.among(*GAPS)).nonzero()[0]
    cells = column.cells[rows[:: 1 + len(rows) // _CELLS_LOOKED_AT]]
    texts = {_plain(cell_text(cell)[:200]) for cell in cells.tolist()} if column.kind == "category" else set()
    for what, (plain, heading, loose) in _FORMS.items():
        if _mostly(plain, texts):
            return what
        is_headed = re.fullmatch(rf"(.* )?({heading})( (no|nr|num|number|id|line|\d))*", words)
        if is_headed and _mostly(loose, texts or set(map(cell_text, cells.tolist()))):
            return what
    return "people's names" if _are_names(words, texts) else ""


def _plain(text: str) -> str:
    """In lower case, without accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.lower()))


def _mostly(pattern: str | re.Pattern[str], texts: set[str]) -> bool:
    return 2 * sum(map(bool, map(re.compile(pattern).fullmatch, texts))) > len(texts)


def _are_names(heading: str, texts: set[str]) -> bool:
    """Towns and brands are spelled as names are, so it takes a telling heading, or first names that are known."""
    if len(texts) < _FEWEST_PEOPLE or not _mostly(_NAME, texts) or _OF_A_THING.search(heading):
        return False
    if _SURELY_NAMES.fullmatch(heading):
        return True
    if 4 * sum(map(bool, map(_OF_A_FIRM.search, texts))) > len(texts):
        return False
    known = sum(bool(_TITLED.search(text)) or _has_a_first_name(text) for text in texts) / len(texts)
    in_full = 2 * sum(" " in text for text in texts) > len(texts)
    if _OF_A_PERSON.fullmatch(heading):
        return known >= 0.2 or (in_full and len(texts) >= _MANY_PEOPLE and heading.split()[0] not in _ALSO_FIRMS)
    if heading in ("name", "names", "nom", "nombre", "naam"):
        return known >= 0.2
    return known >= (0.35 if in_full else 0.6)


def _has_a_first_name(text: str) -> bool:
    """As in Ann Lee, in Lee, Ann, or in A. Lee."""
    first = re.split(r"[ -]", text.rpartition(", ")[2])[0]
    return first in _first_names() or bool(re.fullmatch(r"([a-z]\. ?){1,2} [^\W\d]{3,}", text))


@cache
def _first_names() -> frozenset[str]:
    return frozenset(files(__package__).joinpath("first_names.txt").read_text("utf-8").split())
