"""The parameters of the language's functions, as `inspect` describes them."""

from ast import literal_eval
from inspect import Parameter, Signature
from keyword import iskeyword


class Code(str):
    """A default that only the language can evaluate. It shows as it is written."""

    def __repr__(self) -> str:
        return str(self)


def _default(code: str | None) -> object:
    if code is None:
        return Parameter.empty
    if code in ("true", "false"):
        return code == "true"
    try:
        return literal_eval(code)
    except (ValueError, SyntaxError):
        return Code(code)


def signature(parameters: list[tuple[str, str | None]]) -> Signature | None:
    """Takes each parameter's name with the code of its default. Python cannot describe every name of a script."""
    if any(iskeyword(name) or not name.isidentifier() for name, _ in parameters):
        return None
    kind = Parameter.POSITIONAL_OR_KEYWORD
    return Signature([Parameter(name, kind, default=_default(code)) for name, code in parameters])
