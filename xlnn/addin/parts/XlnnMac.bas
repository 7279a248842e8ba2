' macOS: buttons start Python through xlnn's AppleScript, which takes one line of data and quotes it for the shell.
' A cell cannot wait for Python here, so the worksheet functions use what training left in the workbook.
Option Explicit
Option Private Module

#If Mac Then
Private Function RunScript(ByVal handler As String, ByVal argument As String) As String
    On Error GoTo Failed
    RunScript = AppleScriptTask("xlnn.applescript", handler, argument)
    Exit Function
Failed:
    Err.Raise 1001, "xlnn", "xlnn.applescript is missing or did not run. Quit Excel and run  xlnn addin install."
End Function

Private Sub RunOrFail(ByVal handler As String, ByVal argument As String)
    Dim fault As String
    fault = RunScript(handler, argument)
    If fault <> "ok" Then Err.Raise 1001, "xlnn", fault
End Sub

Public Sub PressInPython(ByVal book As Workbook, ByVal button As String, ByVal argument As String)
    ' The name goes last, so that no character in it can shift the other two. Python resets the status bar.
    Application.StatusBar = "xlnn: starting"
    RunOrFail "PressButton", button & vbTab & argument & vbTab & book.Name
End Sub

Public Sub ReachPython()
    RunOrFail "ReachPython", "-"
End Sub

Public Function AskForFile(ByVal extension As String) As String
    ' Excel's own dialog offers only workbook formats here.
    AskForFile = RunScript("AskForFile", "model." & extension)
End Function

Public Function Mac_NN_PREDICT(block As Variant, model As Variant) As Variant
    Mac_NN_PREDICT = ByLambda("_PREDICT", block, "", model)
End Function

Public Function Mac_NN_INTERVAL(block As Variant, level As Variant, model As Variant) As Variant
    Dim more As String
    If Not IsEmpty(ValueOf(level)) Then
        If VarType(ValueOf(level)) <> vbDouble Then Err.Raise 5
        ' Str writes a decimal point in every regional setting, as Evaluate wants it.
        more = "," & Trim$(Str$(ValueOf(level)))
    End If
    Mac_NN_INTERVAL = ByLambda("_INTERVAL", block, more, model)
End Function

Public Function Mac_NN_PROBABILITY(block As Variant, className As Variant, model As Variant) As Variant
    Dim more As String
    Select Case VarType(ValueOf(className))
        Case vbEmpty
        Case vbDouble: more = "," & Trim$(Str$(ValueOf(className)))
        Case vbBoolean: more = IIf(ValueOf(className), ",TRUE", ",FALSE")
        Case vbString: more = ",""" & Replace(ValueOf(className), """", """""") & """"
        Case Else: Err.Raise 5
    End Select
    Mac_NN_PROBABILITY = ByLambda("_PROBABILITY", block, more, model)
End Function

Private Function ByLambda(ByVal ending As String, block As Variant, ByVal more As String, model As Variant) As Variant
    Dim sheet As Worksheet, lambda As String
    If Not IsObject(block) Then Err.Raise 5
    Set sheet = CallingCell().Worksheet
    lambda = ModelName(sheet.Parent, model) & ending
    ' Without a LAMBDA of that name, Evaluate would look for a macro.
    If Left$(Definition(sheet.Parent, lambda), 8) <> "=LAMBDA(" Then
        ByLambda = CVErr(xlErrName)
        Exit Function
    End If
    ByLambda = sheet.Evaluate(lambda & "(" & AddressFrom(sheet, FilledPart(block)) & more & ")")
End Function

Private Function AddressFrom(ByVal sheet As Worksheet, ByVal block As Range) As String
    ' Evaluate reads 255 characters, so a workbook's name goes in only where it must.
    If block.Worksheet.Parent.Name = sheet.Parent.Name Then
        AddressFrom = "'" & Replace(block.Worksheet.Name, "'", "''") & "'!" & _
            block.Address(ReferenceStyle:=Application.ReferenceStyle)
    Else
        AddressFrom = block.Address(ReferenceStyle:=Application.ReferenceStyle, External:=True)
    End If
End Function

Public Function Mac_NN_SCORE(metric As Variant, partition As Variant, model As Variant) As Variant
    Dim book As Workbook, candidates As Variant, candidate As Variant, figure As String
    Set book = CallingCell().Worksheet.Parent
    candidates = Array("Test", "Validation", "Training")
    If TextOf(partition) <> "" Then candidates = Array(TextOf(partition))
    Mac_NN_SCORE = CVErr(xlErrNA)
    For Each candidate In candidates
        figure = ModelName(book, model) & "_" & candidate & "_" & TextOf(metric)
        If Definition(book, figure) <> "" Then
            If VarType(book.Names(figure).RefersToRange.Value2) = vbDouble Then
                Mac_NN_SCORE = book.Names(figure).RefersToRange.Value2
                Exit Function
            End If
        End If
    Next candidate
End Function

Public Function Mac_NN_IMPORTANCE(model As Variant) As Variant
    Dim book As Workbook, ranking As String
    Set book = CallingCell().Worksheet.Parent
    ranking = ModelName(book, model) & "_Importance_Ranking"
    If Definition(book, ranking) = "" Then
        Mac_NN_IMPORTANCE = CVErr(xlErrNA)
    Else
        Mac_NN_IMPORTANCE = book.Names(ranking).RefersToRange.Value2
    End If
End Function

Private Function ModelName(ByVal book As Workbook, model As Variant) As String
    ' The model asked for, or else the one that the setup sheet names, or else the only one.
    Const STORED As String = "_Stored"
    Dim sheet As Worksheet, found As String, naming As String, models As Long
    found = TextOf(model)
    naming = Definition(book, "xlnn_model")
    If found = "" And naming <> "" And InStr(naming, "#REF") = 0 Then
        found = Trim$(CStr(book.Names("xlnn_model").RefersToRange.Value2))
        If found = "" Then found = "NNP"
    End If
    If found = "" Then
        For Each sheet In book.Worksheets
            If Right$(sheet.Name, Len(STORED)) = STORED Then
                found = Left$(sheet.Name, Len(sheet.Name) - Len(STORED))
                models = models + 1
            End If
        Next sheet
        If models > 1 Then Err.Raise 5
        If models = 0 Then found = "NNP"
    End If
    ' It becomes part of a formula, so it must be a bare name.
    If found Like "*[!A-Za-z0-9_]*" Then Err.Raise 5
    ModelName = found
End Function

Private Function Definition(ByVal book As Workbook, ByVal definedName As String) As String
    On Error GoTo Undefined
    Definition = book.Names(definedName).RefersTo
Undefined:
End Function

Private Function TextOf(argument As Variant) As String
    TextOf = Trim$(CStr(ValueOf(argument)))
End Function
#End If
