"""The errors that jsgate raises on purpose."""

import re


class JsgateError(Exception):
    """The base of every jsgate error. Its message is written for the user."""

    code = "error"
    """A short, stable name for the cause, which results and summaries use. `jsgate.codes` lists them."""

    def __str__(self) -> str:
        """The message without any URL's `user:password@`, since messages end up in logs and results."""
        return re.sub(r"://[^\s/?#]*@", "://", super().__str__())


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
