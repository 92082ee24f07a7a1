"""The exceptions and the warnings."""


class Error(Exception):
    """The base of all exceptions of wfst. It prints as the command line's report.

    `message` is the cause and `hint` what to do about it. `path` and `line` give the place, where there is one.
    """

    message: str = ""
    hint: str | None = None
    path: str | None = None
    line: int | None = None


class ScriptError(Error):
    """Code has an error of syntax or an unknown name, or has stopped itself."""


class ArgumentError(Error, ValueError, TypeError):
    """An operation does not apply to what it was given."""


class FileError(Error, OSError):
    """A file could not be opened, read or written."""


class FormatError(Error, ValueError):
    """The contents of a file are not what its format allows, or could be read in two ways."""


class NoValueError(Error, ArithmeticError):
    """The answer does not exist, as when a sum diverges or there is no path."""


class LimitError(Error):
    """The work would pass a limit on size, which `wfst.settings` can raise."""


class Note(UserWarning):
    """A fact about how the input was taken."""


class ResultWarning(UserWarning):
    """A reason to look twice at a result."""


# Tracebacks and pickles then show the public name.
for _public in (Error, *Error.__subclasses__(), Note, ResultWarning):
    _public.__module__ = "wfst"
