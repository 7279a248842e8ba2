' What the worksheet functions share on both systems.
Option Explicit
Option Private Module

Public Function CallingCell() As Range
    ' While Excel recalculates, the active workbook may be any other one. A macro has no calling cell.
    If TypeName(Application.Caller) = "Range" Then
        Set CallingCell = Application.Caller
    Else
        Set CallingCell = Application.ActiveCell
    End If
End Function

Public Function ValueOf(argument As Variant) As Variant
    ' Value2, since Value rounds a currency cell to four decimals. Of several areas it would give only the first.
    If IsObject(argument) Then
        If argument.Areas.Count > 1 Then Err.Raise 5
        ValueOf = argument.Value2
    ElseIf IsMissing(argument) Then
        ValueOf = Empty
    Else
        ValueOf = argument
    End If
End Function

Public Function RowsOf(argument As Variant) As Variant
    If IsObject(argument) Then
        RowsOf = FilledPart(argument).Value2
    Else
        RowsOf = argument
    End If
End Function

Public Function UsedPart(ByVal block As Range) As Range
    ' Whole columns, as far as the sheet is in use.
    Set UsedPart = block
    If block.Rows.Count < block.Worksheet.Rows.Count Then Exit Function
    Set UsedPart = block.Resize(block.Worksheet.UsedRange.Row + block.Worksheet.UsedRange.Rows.Count - 1)
End Function

Public Function FilledPart(ByVal block As Range) As Range
    ' Whole columns, as in A:D, end at their last row that holds anything, which is found by halving.
    Dim low As Long, high As Long, middle As Long, total As Double
    If block.Areas.Count > 1 Then Err.Raise 5
    high = block.Rows.Count
    If high = block.Worksheet.Rows.Count Then
        low = 1
        high = UsedPart(block).Rows.Count
        total = Application.WorksheetFunction.CountA(block.Resize(high))
        Do While low < high
            middle = (low + high) \ 2
            If Application.WorksheetFunction.CountA(block.Resize(middle)) = total Then
                high = middle
            Else
                low = middle + 1
            End If
        Loop
    End If
    Set FilledPart = block.Resize(high)
End Function
