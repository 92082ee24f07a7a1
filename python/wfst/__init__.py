"""Weighted transducers: rational kernels, and best derivations of strings and trees.

Every function and constant of the language's library is an attribute of this module, such as `wfst.spectrum` and
`wfst.DNA`. `wfst.eval` and `wfst.run` run the language itself, and `wfst.sklearn` has estimators.
"""

import os as _os
from typing import TYPE_CHECKING as _TYPE_CHECKING

from . import _lookup, _native, _notebook
from ._errors import ArgumentError as ArgumentError
from ._errors import Error as Error
from ._errors import FileError as FileError
from ._errors import FormatError as FormatError
from ._errors import LimitError as LimitError
from ._errors import Note as Note
from ._errors import NoValueError as NoValueError
from ._errors import ResultWarning as ResultWarning
from ._errors import ScriptError as ScriptError
from ._native import Derivation as Derivation
from ._native import Function as Function
from ._native import Machine as Machine
from ._native import Script as Script
from ._native import Svm as Svm
from ._native import Tree as Tree
from ._native import Verdict as Verdict
from ._native import eval as eval
from ._native import gram as gram
from ._native import pds as pds
from ._native import run as run
from ._notebook import load_ipython_extension as load_ipython_extension
from ._settings import settings as settings

__version__: str = _native.VERSION

# A type checker reads the library's names from a stub. At run time they are looked up when they are first used.
if _TYPE_CHECKING:
    from ._library import *
else:
    __getattr__ = _lookup.attribute

    def __dir__() -> list[str]:
        return sorted({*globals(), *_lookup.names()})


if hasattr(_os, "register_at_fork"):
    _os.register_at_fork(after_in_child=_native.after_fork)
_notebook.join_running_shell()
