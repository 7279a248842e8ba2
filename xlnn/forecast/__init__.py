"""Forecasts: from a table to series on a regular grid, and from those to their next values."""
