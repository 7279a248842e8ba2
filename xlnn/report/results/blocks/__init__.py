"""Blocks that several result sheets share."""
