"""The largest input that xlnn takes. Past one of these, the refusal comes before the work."""

SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
CELL_CHARACTERS = 32_767
FORMULA_CHARACTERS = 8_192

TABLE_CELLS = 50_000_000
TEXT_BYTES = 2**30
NUMBER = 1e100
"""The largest size of a cell's number. Sums of squares of such numbers are still finite."""
SMALLEST_COLUMN = 1e-100
"""Unless all are 0, a column needs a number of this size, or its squares would vanish."""
LEVELS = 5_000
CLASSES = 100
CODED_INPUTS = 10_000
CODED_CELLS = 500_000_000
"""Rows times coded inputs, for the manual methods, which hold them all at once."""
WEIGHTS = 5_000_000
LEVENBERG_MARQUARDT_WEIGHTS = 5_000
STUDY_FITS = 100_000
STEPS_AHEAD = 1_000
SERIES_STEPS = 5_000_000
"""Past and future, of all the series of a forecast together."""
FORECASTS = 500_000
UNPACKED_BYTES = 4 * 2**30
PART_BYTES = 64 * 2**20
"""Of a part of a workbook that is held whole, such as its styles. Cells are not."""

MOST_STRAYS = 100
STRAY_GAPS = 1000, 100
"""On a nearly empty sheet, so few cells behind so many empty rows, or columns, are left out."""
