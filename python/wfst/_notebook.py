"""The cell magic `%%wfst`, which runs the language in IPython and Jupyter."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from . import _native
from ._errors import ArgumentError, Error, ScriptError

# This passes over strings and comments, and its group is a name.
_NAME = r""" "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | \#.* | ([^\W\d]\w*) """


class Cells:
    """One script that all the `%%wfst` cells of a notebook continue. It shares its names with Python."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.script = _native.Script()
        self.namespace = namespace
        # These are the objects that the script's own definitions became. While Python's name still holds one, the
        # script keeps its own value. Only a list could have changed meanwhile.
        self.exported: dict[str, object] = {}
        self.imported: set[str] = set()

    def run(self, line: str, cell: str) -> object:
        """Runs a cell, and returns the value of its last expression."""
        try:
            if line.strip():
                raise ArgumentError("`%%wfst` takes no arguments; start the code on the next line")
            value, names = self.run_with_names(cell)
            for name in filter(str.isidentifier, names):
                self.exported[name] = self.namespace[name] = self.script[name]
        except Error as error:
            # The report quotes the cell, so Python's frames would add nothing.
            report = f"{type(error).__name__}: {error}".splitlines()
            vars(error)["_render_traceback_"] = lambda: report
            raise
        return value

    def run_with_names(self, cell: str) -> tuple[object, list[str]]:
        # A name may be a local one of the cell, so an object that cannot be taken is an error only if it is missed.
        refusals = {}
        for name in set(re.findall(_NAME, cell, re.VERBOSE)) - {""}:
            try:
                self.bring_in(name)
            except ArgumentError as error:
                refusals[f"unknown name `{name}`"] = f"Python's `{name}` cannot be used: {error}"
        try:
            return self.script._run(cell)
        except ScriptError as error:
            if error.message in refusals:
                raise ArgumentError(refusals[error.message]) from None
            raise

    def bring_in(self, name: str) -> None:
        """Gives the script what a name stands for in Python now."""
        value = self.namespace.get(name)
        if name in self.exported and self.exported[name] is value and not isinstance(value, list):
            return
        if name in self.exported or name in self.imported:
            self.script._unset(name)
            self.exported.pop(name, None)
        if value is None:
            return
        if isinstance(value, Iterator):
            raise ArgumentError("it is an iterator, which would be used up; make a list of it")
        self.script._set(name, value)
        self.imported.add(name)


def load_ipython_extension(shell: Any) -> None:
    """Adds the magic `%%wfst` to an IPython shell. `import wfst` in a running shell does this by itself."""
    if shell.find_cell_magic("wfst") is None:
        cells = Cells(shell.user_ns)

        def wfst(line: str, cell: str) -> object:
            """Runs a cell of the wfst language. It may use Python's names, and Python gets those that it defines."""
            return cells.run(line, cell)

        shell.register_magic_function(wfst, magic_kind="cell")


def join_running_shell() -> None:
    """Loads the extension if IPython is running, without importing it if it is not."""
    get_shell = getattr(sys.modules.get("IPython"), "get_ipython", None)
    shell = get_shell() if get_shell else None
    if shell is not None:
        load_ipython_extension(shell)
