"""The errors that users are meant to read."""


class Refusal(ValueError):
    """The data or settings cannot be used. The message names the cause, place and remedy."""


class Failure(RuntimeError):
    """The inputs were accepted, but the run could not finish."""
