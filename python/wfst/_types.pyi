from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from ._native import Derivation, Function, Machine, Svm, Tree

Number: TypeAlias = int | float | Fraction | Decimal
# A string of characters, or one of words.
Text: TypeAlias = str | tuple[str, ...]
# What a machine weighs, or a kernel compares.
Record: TypeAlias = Text | list[str] | Tree | Machine
Records: TypeAlias = Iterable[Record] | np.ndarray[Any, Any]
# A machine, or an expression for one.
Kernel: TypeAlias = Machine | str
# What may stand beside an operator.
Operand: TypeAlias = Machine | Text | Tree | Number
Path: TypeAlias = str | PathLike[str]
# Anything that the language has a value for.
Value: TypeAlias = Operand | Path | Derivation | Svm | Function | np.generic | Iterable[Any]
