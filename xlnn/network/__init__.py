"""Layers, trainers and stopping rules. Arrays in, arrays out."""
