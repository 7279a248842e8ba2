"""The add-in's VBA: the modules in parts/, the wrappers of the worksheet functions, and xlwings' way into its DLL."""

import re
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from xlnn.addin.signatures import ERROR_MARK, FUNCTIONS, Function
from xlnn.problems import Problem

_WRITTEN = ("XlnnRibbon", "XlnnCells", "XlnnWindows", "XlnnMac", "XlnnCheck")


def part(name: str) -> str:
    return (files("xlnn.addin") / "parts" / name).read_text(encoding="ascii")


def modules() -> dict[str, str]:
    """The source of each standard module, by its name."""
    found = {name: part(f"{name}.bas").replace("$error_mark", str(ord(ERROR_MARK))) for name in _WRITTEN}
    wrappers = [
        _wrapper(function, on_mac=f"Function Mac_{function.name}(" in found["XlnnMac"]) for function in FUNCTIONS
    ]
    found["XlnnFunctions"] = "\n".join(["Option Explicit\n", *wrappers])
    found["XlnnDescriptions"] = _descriptions()
    # Found without importing xlwings, which on a Mac would run a macro when Python ends.
    theirs = Path(str(distribution("xlwings").locate_file("xlwings/xlwings_custom_addin.bas")))
    found["xlwings"] = _from_xlwings(theirs.read_text("cp1252"))
    return found


def _from_xlwings(source: str) -> str:
    """The licence, the DLL's declarations and XLPy, out of xlwings' module for custom add-ins.

    The rest of that module is left behind: it takes the interpreter from the active workbook or a file beside it, runs
    the workbook's sheets as Python, and writes the workbook's name into a command line.
    """
    head = re.search(r"^'Version: .*?^Public Const XLWINGS_VERSION [^\n]*\n", source, re.MULTILINE | re.DOTALL)
    start = re.search(r"^Function XLPy\(\)\n.*?^End Function\n", source, re.MULTILINE | re.DOTALL)
    if not head or not start or not all(name in start[0] for name in ("XLPyLoadDLL", "XLPyCommand")):
        raise Problem(
            "This version of xlwings starts Python in a way that xlnn does not know. "
            'Upgrade xlnn, or run  pip install "xlwings==0.37.*".'
        )
    # Private, so that nothing here shows in the function wizard or meets the same name in xlwings' own add-in.
    return f"Option Explicit\nOption Private Module\n\n#If Mac Then\n#Else\n{head[0]}\n{start[0]}#End If\n"


def _wrapper(function: Function, on_mac: bool) -> str:
    name, names = function.name, [argument.name for argument in function.arguments]
    parameters = ", ".join(f"{'Optional ' if it.optional else ''}{it.name} As Variant" for it in function.arguments)
    read = (f"{'RowsOf' if each.open_ended else 'ValueOf'}({each.name})" for each in function.arguments)
    values = ", ".join(["CallingCell()", *read])
    early = " Or ".join(["InWizard()", *(f"IsUncalculated({each})" for each in names)])
    wait = f"If {early} Then {name} = CVErr(xlErrNA): Exit Function\n        " if function.slow else ""
    return f"""\
Public Function {name}({parameters}) As Variant
Attribute {name}.VB_Description = {_literal(function.help)}
    On Error GoTo Failed
    #If Mac Then
        {name} = {f"Mac_{name}({', '.join(names)})" if on_mac else "CVErr(xlErrNA)"}
    #Else
        {wait}{name} = FromPython("{name}", Array({values}))
    #End If
    Exit Function
Failed:
    {name} = CVErr(xlErrValue)
End Function
"""


def _descriptions() -> str:
    """As Object, an Excel that lacks one of the arguments gives an error that can be trapped, and still compiles."""
    lines = ["Option Explicit", "Option Private Module", ""]
    lines.append("Public Sub XlnnDescribeFunctions(ByVal program As Object, ByVal owner As String)")
    for function in FUNCTIONS:
        arguments = ", _\n            ".join(_literal(argument.help) for argument in function.arguments)
        lines += [
            f'    program.MacroOptions Macro:=owner & "{function.name}", Category:="Neural Net", _',
            f"        Description:={_literal(function.help)}, _",
            f"        ArgumentDescriptions:=Array({arguments})",
        ]
    return "\n".join([*lines, "End Sub", ""])


def _literal(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
