"""The stored model, written and read back, and the formulas that predict from it."""
