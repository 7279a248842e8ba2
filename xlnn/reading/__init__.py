"""From files and cells to a table whose columns are typed."""
