import pytest

from xlnn.hosts.live.plan import as_typed, looks_beyond


@pytest.mark.parametrize("formula", ["Rates!B2", "$F6*Tax", "SUM(Sales[Price])", "Mine(A1)", "'a b'!A1", "Größe*2"])
def test_formulas_that_would_become_links(formula):
    assert looks_beyond(formula, {"mine"})


@pytest.mark.parametrize(
    "formula", ["$A$1+B$2*$C3", 'IF(A1="Tax!",TRUE,1E+5)', "LOG10(A1:B2)*1.5E3", "_xlfn.STDEV.S(A1:A9)", "IF(A1,#N/A)"]
)
def test_formulas_that_keep_to_their_sheet(formula):
    assert not looks_beyond(formula, {"mine"})


def test_prefixes_go_but_not_from_text():
    assert as_typed('_xlfn.LET(_xlpm.a,"_xlfn.x",_xlfn._xlws.SORT(_xlpm.a))') == '=LET(a,"_xlfn.x",SORT(a))'
