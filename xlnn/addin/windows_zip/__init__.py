"""The ZIP file for a Windows user who has no Python: its own Python, every wheel, and files to double-click."""
