"""The errors that jsgate raises on purpose."""


class JsgateError(Exception):
    """The base of every jsgate error. Its message is written for the user."""

    code = "error"
    """A short stable name for the cause, used in results and summaries."""


class InputError(JsgateError, ValueError):
    """An argument or a file is not what the function takes."""

    code = "bad_input"


class LimitError(JsgateError):
    """The input is past a stated limit of size, nesting or rate."""

    code = "limit"


class ModelError(JsgateError):
    """A model is missing, damaged, or made by a later release."""

    code = "model"


class MissingExtraError(JsgateError):
    """The job needs an optional dependency that is not installed."""

    code = "missing_extra"
