"""The library's functions and constants, as attributes of the package."""

import builtins
import sys
from functools import cache, lru_cache
from importlib import import_module
from keyword import iskeyword

from . import _native, _settings


@cache
def names() -> dict[str, str]:
    """Maps each name in Python to that in the library. One of Python's keywords gets an underscore."""
    return {name + "_" if iskeyword(name) else name: name for name in _native.library_names()}


def attribute(name: str) -> object:
    """Finds a name that the package does not have yet."""
    if name == "sklearn":
        return import_module("wfst.sklearn")
    if name == "__all__":
        # A star must not replace Python's own `sum`, `len` and so on.
        return [own for own in dir(sys.modules["wfst"]) if not own.startswith("_") and not hasattr(builtins, own)]
    if name.startswith("_"):
        raise AttributeError(name)
    value = _value(name, _settings.current())
    # A function is the same under all settings, so it need not be looked up again.
    if isinstance(value, _native.Function):
        return vars(sys.modules["wfst"]).setdefault(name, value)
    return value


@lru_cache(maxsize=256)
def _value(name: str, settings: _settings.Settings | None) -> object:
    """A constant has a value for each semiring. Its object is kept, with all that it has prepared."""
    if name not in names():
        raise AttributeError(f"module 'wfst' has no attribute '{name}'", name=name, obj=sys.modules["wfst"])
    return _native.library_value(names()[name])
