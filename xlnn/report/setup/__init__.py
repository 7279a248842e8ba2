"""NN_Setup, written and read back."""
