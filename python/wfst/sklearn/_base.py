"""What all the estimators share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from .. import _native, _settings
from .._errors import ArgumentError

if TYPE_CHECKING:
    from .._types import Kernel

DEFAULT_KERNEL = "spectrum(3)"


class RecordEstimator(BaseEstimator):
    """An estimator whose input is a list of records, and no matrix of numbers."""

    kernel: Kernel

    def _machine(self) -> _native.Machine:
        self._check_settings()
        return _native.as_kernel(self.kernel)

    def _check_settings(self) -> None:
        """Other processes do not see `wfst.settings`, so an expression that depended on it would change with `n_jobs`."""
        settings = _settings.current()
        if isinstance(self.kernel, str) and settings and (settings.semiring or settings.exact or settings.tokens):
            raise ArgumentError(
                "`wfst.settings` cannot say how an estimator's expression is read; pass a machine, or an expression "
                'such as "tokens words; spectrum(2)"'
            )

    def __sklearn_clone__(self) -> Any:
        self._check_settings()
        return super().__sklearn_clone__()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags
