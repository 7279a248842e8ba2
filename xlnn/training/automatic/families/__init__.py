"""The families of networks that the automatic method tries."""
