"""The result sheets, a file for each."""
