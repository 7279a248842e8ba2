"""Forecasts of regular series, with their backtest and intervals."""
