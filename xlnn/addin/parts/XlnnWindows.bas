' Windows: xlwings' DLL starts one Python for this Excel, and hands over buttons and arguments as data.
' Which Python is in the user's own settings file. Nothing in or beside a workbook has a say.
Option Explicit
Option Private Module

#If Mac Then
#Else
Private Declare PtrSafe Function LoadLibraryW Lib "kernel32" (ByVal path As LongPtr) As LongPtr

Private Const RETRY_SECONDS As Long = 30

Private serverCommand As String
Private failedAt As Date

' xlwings' XLPy calls this procedure and the next.
Public Sub XLPyLoadDLL()
    Dim settings() As String, dllPath As String
    If serverCommand <> "" Then Exit Sub
    settings = Split(SettingsText(), vbLf)
    #If Win64 Then
        dllPath = settings(1) & "\xlwings64-" & XLWINGS_VERSION & ".dll"
    #Else
        dllPath = settings(1) & "\xlwings32-" & XLWINGS_VERSION & ".dll"
    #End If
    ' Going on without it would have Windows look for a DLL of that name in the working directory.
    If LoadLibraryW(StrPtr(dllPath)) = 0 Then
        Err.Raise 1001, "xlnn", "Could not load " & dllPath & ". If xlwings or Python has changed, " & _
            "close Excel and double-click Install xlnn, or run  xlnn addin install."
    End If
    serverCommand = settings(0)
End Sub

Public Function XLPyCommand() As String
    XLPyCommand = serverCommand
End Function

Private Function SettingsText() As String
    ' VBA's own Environ and Open lose the letters that the system's code page lacks.
    Const FOR_READING As Long = 1
    Const AS_UTF16 As Long = -1
    Dim files As Object, stream As Object, path As String
    path = CreateObject("WScript.Shell").ExpandEnvironmentStrings("%USERPROFILE%") & "\.xlnn\python.txt"
    Set files = CreateObject("Scripting.FileSystemObject")
    If Not files.FileExists(path) Then
        Err.Raise 1001, "xlnn", path & " is missing. Close Excel and double-click Install xlnn, or run  xlnn addin install."
    End If
    Set stream = files.OpenTextFile(path, FOR_READING, False, AS_UTF16)
    SettingsText = stream.ReadAll
    stream.Close
End Function

Public Sub PressInPython(ByVal book As Workbook, ByVal button As String, ByVal argument As String)
    Dim python As Object, engine As Object, cause As String
    Dim alerts As Boolean, watching As Boolean, painting As Boolean, calculating As Long
    alerts = Application.DisplayAlerts
    watching = Application.EnableEvents
    painting = Application.ScreenUpdating
    calculating = Application.Calculation
    On Error GoTo Failed
    Application.StatusBar = "xlnn: starting"
    ' Or Excel interrupts a long run with "waiting for another application to complete an OLE action".
    Application.DisplayAlerts = False
    ' Python looks out for Esc, and VBA must not take it for a break as well. Excel resets this when the macro ends.
    Application.EnableCancelKey = xlDisabled
    Set python = XLPy()
    failedAt = 0
    Set engine = python.Module("xlwings._xlwindows")
    python.SetAttr engine, "BOOK_CALLER", book
    Application.StatusBar = False
    python.Call python.Module("xlnn.addin.ribbon"), "press", python.Tuple(CStr(button), CStr(argument))
    ' A workbook that Python still holds keeps Excel alive after its last window closes.
    python.SetAttr engine, "BOOK_CALLER", Empty
    Application.DisplayAlerts = alerts
    Exit Sub
Failed:
    cause = Err.Description
    ' A Python that was ended while it wrote has put nothing back.
    Application.DisplayAlerts = alerts
    Application.EnableEvents = watching
    Application.ScreenUpdating = painting
    Application.Calculation = calculating
    Err.Raise 1001, "xlnn", cause
End Sub

Public Sub ReachPython()
    Dim python As Object
    Set python = XLPy()
    python.Module "xlnn.addin.ribbon"
End Sub

Public Function AskForFile(ByVal extension As String) As String
    Dim chosen As Variant
    chosen = Application.GetSaveAsFilename("model." & extension, _
        UCase$(extension) & " file (*." & extension & "),*." & extension, 1, "Export the model")
    If VarType(chosen) <> vbString Then Exit Function
    ' This dialog does not ask.
    If CreateObject("Scripting.FileSystemObject").FileExists(chosen) Then
        If MsgBox(chosen & " exists. Replace it?", vbYesNo + vbDefaultButton2 + vbQuestion, "xlnn") <> vbYes Then Exit Function
    End If
    AskForFile = chosen
End Function

Private Function PythonForCells() As Object
    ' When Python does not start, a column of formulas must not wait for that once a cell.
    If Now - failedAt < RETRY_SECONDS / 86400# Then Err.Raise 1001
    On Error GoTo Failed
    Set PythonForCells = XLPy()
    Exit Function
Failed:
    failedAt = Now
    Err.Raise 1001
End Function

Public Function FromPython(ByVal functionName As String, arguments As Variant) As Variant
    Dim python As Object
    Set python = PythonForCells()
    ' No workbook goes in the fourth place, since xlwings would run its sheets named *.py.
    FromPython = WithErrors(python.CallUDF("xlnn.addin.functions", CStr(functionName), arguments, Empty, Empty))
End Function

Public Function InWizard() As Boolean
    ' The function wizard calculates at every key. Excel turns its old toolbar off while the wizard is open.
    On Error GoTo Unknown
    InWizard = Not Application.CommandBars("Standard").Controls(1).Enabled
Unknown:
End Function

Public Function IsUncalculated(argument As Variant) As Boolean
    ' A formula that still waits for its turn reads as empty. Excel calls the function again once it has a value.
    Dim block As Range, values As Variant, formulas As Variant, i As Long, j As Long
    If Not IsObject(argument) Then Exit Function
    ' A protected sheet may hide its formulas.
    On Error GoTo Unknown
    Set block = UsedPart(argument)
    values = block.Value2
    formulas = block.Formula
    If Not IsArray(values) Then
        IsUncalculated = IsEmpty(values) And Len(formulas) > 0
        Exit Function
    End If
    For i = 1 To UBound(values, 1)
        For j = 1 To UBound(values, 2)
            If IsEmpty(values(i, j)) Then
                If Len(formulas(i, j)) > 0 Then IsUncalculated = True: Exit Function
            End If
        Next j
    Next i
Unknown:
End Function

Private Function WithErrors(ByVal result As Variant) As Variant
    Dim i As Long, j As Long
    If Not IsArray(result) Then
        result = AsCell(result)
    ElseIf HasColumns(result) Then
        For i = LBound(result, 1) To UBound(result, 1)
            For j = LBound(result, 2) To UBound(result, 2)
                If VarType(result(i, j)) = vbString Then result(i, j) = AsCell(result(i, j))
            Next j
        Next i
    Else
        For i = LBound(result) To UBound(result)
            result(i) = AsCell(result(i))
        Next i
    End If
    WithErrors = result
End Function

Private Function HasColumns(result As Variant) As Boolean
    On Error GoTo OneRow
    HasColumns = UBound(result, 2) >= LBound(result, 2)
OneRow:
End Function

Private Function AsCell(ByVal item As Variant) As Variant
    AsCell = item
    If VarType(item) <> vbString Then Exit Function
    If Left$(item, 1) = ChrW($error_mark) Then
        AsCell = CVErr(CLng(Mid$(item, 2)))
    Else
        ' One longer text would turn a function's whole array into an error.
        AsCell = Left$(item, 255)
    End If
End Function
#End If
