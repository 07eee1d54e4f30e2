"""The errors that doors show to people. Each message names the cause, the place and the fix."""


class NotifierError(Exception):
    """Something failed that may work later. Commands exit with status 1."""


class InputError(NotifierError, ValueError):
    """A setting, a file or an argument is wrong. Commands exit with status 2."""
