"""Where new sheets go among a workbook's tabs. Both hosts follow this."""

from collections.abc import Iterable, Sequence

from xlnn.hosts.host import SheetInfo
from xlnn.report.catalogue import MACHINERY, RESULTS, is_setup_name, result_of

_Rank = tuple[int, ...]
_DATA: _Rank = (0,)
_SETUP: _Rank = (1,)


def tab_order(present: Sequence[SheetInfo], written: Iterable[str]) -> list[str]:
    """The names of all sheets, once those `written` are there too. No sheet that is `present` moves.

    The order is: imported data, the setup sheet, each model's results, and each model's machinery.
    """
    order = [sheet.name for sheet in present]
    taken = set(map(str.casefold, order))
    own = [sheet.name for sheet in present if sheet.own]
    new = [name for name in written if name.casefold() not in taken]
    models = [result.model for result in map(result_of, own + new) if result]
    ranks = {name: rank for name in own if (rank := _rank(name, models)) != _DATA}
    for name in new:
        rank = _rank(name, models)
        places = {at: ranks[other] for at, other in enumerate(order) if other in ranks}
        after_earlier = [at + 1 for at, its in places.items() if its <= rank]
        order.insert(max(after_earlier, default=min(places, default=len(order))), name)
        ranks[name] = rank
    return order


def _rank(sheet: str, models: list[str]) -> _Rank:
    if result := result_of(sheet):
        return 3 if result.section is MACHINERY else 2, models.index(result.model), list(RESULTS).index(result.kind)
    return _SETUP if is_setup_name(sheet) else _DATA
