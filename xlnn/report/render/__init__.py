"""From sheets of blocks to the parts of an .xlsx file."""
