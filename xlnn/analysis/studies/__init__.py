"""Questions that take many fits, or many predictions, to answer."""
