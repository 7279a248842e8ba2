"""Deciding with a model: why it gives a number, which inputs are best, and which model is."""
