import pytest
import xlwings as xw
from support import real_excel
from support.calc import Calc, pretend_mac

from xlnn.hosts.live import excel


@pytest.fixture(scope="session")
def libreoffice(tmp_path_factory, pytestconfig):
    if pytestconfig.getoption("--excel"):
        pytest.skip("this test looks inside the stand-in for Excel")
    calc = Calc(tmp_path_factory.mktemp("profile"))
    yield calc
    calc.quit()


@pytest.fixture(scope="session")
def real_app():
    app = real_excel.start()
    yield app
    excel.ask_to_quit(app)


@pytest.fixture
def calc(request, monkeypatch):
    """A stand-in for Excel on Windows or, with --excel, Excel itself. No workbook is open."""
    monkeypatch.setattr(xw.Book, "_mock_caller", None, raising=False)
    if request.config.getoption("--excel"):
        calc = real_excel.in_place_of_calc(request.getfixturevalue("real_app"), monkeypatch)
        yield calc
    else:
        calc = request.getfixturevalue("libreoffice")
        calc.start_afresh()
        yield calc
        calc.fail, calc.german = None, False
    for book in list(calc.app.books):
        book.close()


@pytest.fixture(params=["windows", "mac"])
def either(request, calc, monkeypatch, tmp_path):
    on_mac = request.param == "mac"
    if not calc.imitates and on_mac != excel.MAC:
        pytest.skip("this Excel is for the other system")
    if calc.imitates and on_mac:
        pretend_mac(calc, monkeypatch, tmp_path)
    return calc
