"""Which names xlnn's sheets have in a workbook, without ever taking one of the user's."""

import re
from itertools import chain, count

from xlnn.hosts.host import Host
from xlnn.hosts.ownership import may_redefine, model_of
from xlnn.report.catalogue import RESULTS, SETUP, is_result_name, is_setup_name
from xlnn.report.setup.reader import is_setup

_LONGEST_MODEL_NAME = 11


def own_sheets(host: Host) -> dict[str, str]:
    """The names of the sheets that xlnn made, by their folded names."""
    return {sheet.name.casefold(): sheet.name for sheet in host.sheets() if sheet.own}


def find_setup(host: Host) -> str | None:
    """The sheet that has the settings, also where it has been renamed, or some program has dropped its marker."""
    sheets = host.sheets()
    made = [sheet.name for sheet in sheets if sheet.own and is_setup_name(sheet.name)]
    renamed = [sheet.name for sheet in sheets if sheet.own and not is_result_name(sheet.name)]
    unmarked = [sheet.name for sheet in sheets if sheet.has_table and is_setup_name(sheet.name)]
    return next(chain(made, (name for name in (*unmarked, *renamed) if is_setup(host.read(name)))), None)


def setup_name(host: Host) -> str:
    """Where the settings are written: on the sheet that has them, if that is xlnn's, or else on a new one."""
    found = find_setup(host)
    taken = {sheet.name.casefold() for sheet in host.sheets()}
    free = (name for number in count(1) if (name := f"{SETUP}{number if number > 1 else ''}").casefold() not in taken)
    return found if found and found.casefold() in own_sheets(host) else next(free)


def setup_copies(host: Host) -> list[str]:
    """Sheets that Excel has named as copies of the setup sheet."""
    found = find_setup(host)
    return [sheet.name for sheet in host.sheets() if re.sub(r" \(\d+\)$", "", sheet.name) == found != sheet.name]


def free_model_name(host: Host, wanted: str) -> str:
    """`wanted`, or the first of wanted2, wanted3... under which nothing of the user's would be overwritten."""
    foreign = {sheet.name.casefold() for sheet in host.sheets() if not sheet.own}
    own = own_sheets(host)
    names = host.names()

    def is_theirs(name: str, model_name: str) -> bool:
        return model_of(name) == model_name.lower() and not may_redefine(name, names[name], None, "", own)

    def is_free(model_name: str) -> bool:
        sheets = {f"{model_name}_{kind}".casefold() for kind in RESULTS}
        return not sheets & foreign and not any(is_theirs(name, model_name) for name in names)

    numbered = (f"{wanted[: _LONGEST_MODEL_NAME - len(str(number))]}{number}" for number in count(2))
    return wanted if is_free(wanted) else next(filter(is_free, numbered))
