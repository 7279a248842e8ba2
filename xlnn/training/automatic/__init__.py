"""The automatic method: several families of networks, weighed by their errors on rows that they did not learn from."""
