"""The one exception that users are meant to see."""


class SkeljaxError(Exception):
    """A fault that the user can mend. Its message is one line: where, what is wrong, and the remedy."""
