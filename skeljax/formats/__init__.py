"""A parser for each kind of file. Every one ends in a `Recording`."""
