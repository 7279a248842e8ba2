' What the ribbon calls. A control's tag is its button's name in Python, an export's file extension or an example.
' Excel looks in the active workbook first, so these names are ones that no other macro would have.
Option Explicit

Public Sub XlnnAddIn_RibbonButton(control As IRibbonControl)
    XlnnAddIn_Press control.Tag
End Sub

' The check presses Train through this.
Public Sub XlnnAddIn_Press(ByVal button As String)
    If HasWorkbook(button) Then Press button, ""
End Sub

Public Sub XlnnAddIn_RibbonExample(control As IRibbonControl)
    If HasWorkbook("example") Then Press "example", control.Tag
End Sub

Public Sub XlnnAddIn_RibbonExport(control As IRibbonControl)
    Dim target As String
    On Error GoTo Failed
    If Not HasWorkbook("export") Then Exit Sub
    target = AskForFile(control.Tag)
    If InStr(target, "://") > 0 Then
        Tell "That is a web address. Choose a folder on this computer; one that OneDrive keeps in step will do."
    ElseIf target <> "" Then
        Press "export", target
    End If
    Exit Sub
Failed:
    TellFailure Err.Description
End Sub

Private Function HasWorkbook(ByVal button As String) As Boolean
    If Not Application.ActiveWorkbook Is Nothing Then
        HasWorkbook = True
    ElseIf button = "example" Or button = "check" Or button = "help" Then
        ' Python finds this Excel through a workbook.
        Application.Workbooks.Add
        HasWorkbook = True
    Else
        Tell "Open the workbook with your data first. If it is in Protected View, choose Enable Editing."
    End If
End Function

Private Sub Press(ByVal button As String, ByVal argument As String)
    On Error GoTo Failed
    PressInPython Application.ActiveWorkbook, button, argument
    Exit Sub
Failed:
    TellFailure Err.Description
End Sub

Private Sub TellFailure(ByVal cause As String)
    Application.StatusBar = False
    Tell "xlnn could not reach Python. To see what to mend, run  xlnn addin check  in a terminal, " & _
        "or double-click Check xlnn if you installed from the ZIP." & vbLf & vbLf & cause
End Sub

Private Sub Tell(ByVal message As String)
    MsgBox message, vbExclamation, "xlnn"
End Sub
