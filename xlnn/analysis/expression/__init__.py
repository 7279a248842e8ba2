"""An Excel formula over the columns of a table."""
