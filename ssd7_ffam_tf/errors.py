"""The error that a user can cause and put right."""


class InputError(ValueError):
    """A bad file, flag or installation. The message names the cause; commands print it with no traceback."""
