"""From a table to arrays: roles, splits and coding."""
