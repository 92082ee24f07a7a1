"""Records as rows of numbers, for any other estimator."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .. import _native
from ._base import DEFAULT_KERNEL, RecordEstimator

if TYPE_CHECKING:
    from .._types import Kernel, Records


class Gram(TransformerMixin, RecordEstimator):
    """Gives each record its kernel's values against the training records.

    The next step of a pipeline takes that with `kernel="precomputed"`. With `normalize`, each value is divided by
    √(K(x, x) K(y, y)). After `fit`, `records_` holds the training records and `kernel_` the machine.
    """

    def __init__(self, kernel: Kernel = DEFAULT_KERNEL, normalize: bool = False) -> None:
        self.kernel = kernel
        self.normalize = normalize

    def fit(self, X: Records, y: object = None) -> Self:
        """Keeps the records that the columns stand for."""
        self.kernel_ = self._machine()
        self.records_ = _native.records(X)
        return self

    def transform(self, X: Records) -> NDArray[np.float64]:
        """Returns a row for each record, with a column for each training record."""
        check_is_fitted(self)
        return np.asarray(_native.gram(self.kernel_, X, self.records_, self.normalize), dtype=np.float64)

    def fit_transform(self, X: Records, y: object = None) -> NDArray[np.float64]:
        """Fits, and returns the square matrix. Only half of it has to be computed."""
        self.fit(X)
        return np.asarray(_native.gram(self.kernel_, self.records_, None, self.normalize), dtype=np.float64)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """Names the columns `gram0`, `gram1` and so on."""
        check_is_fitted(self)
        return np.array([f"gram{column}" for column in range(len(self.records_))], dtype=object)


class Features(TransformerMixin, RecordEstimator):
    """Gives each record a sparse row, such that the dot product of two rows is the kernel's value.

    The columns are the features of the training records, in the order that they first occur. Others are dropped.
    """

    def __init__(self, kernel: Kernel = DEFAULT_KERNEL) -> None:
        self.kernel = kernel

    def fit(self, X: Records, y: object = None) -> Self:
        """Fixes the columns."""
        self.map_ = _native.FeatureMap(self._machine(), X)
        return self

    def transform(self, X: Records) -> csr_matrix:
        """Returns a row for each record."""
        check_is_fitted(self)
        return self._matrix(*self.map_.transform(X))

    def fit_transform(self, X: Records, y: object = None) -> csr_matrix:
        """Fits, and returns the rows from the same pass over the records."""
        self.map_, parts = _native.FeatureMap.fit_transform(self._machine(), X)
        return self._matrix(*parts)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        """Names each column by what the kernel writes for its feature."""
        check_is_fitted(self)
        return np.array(self.map_.names(), dtype=object)

    def _matrix(
        self, values: NDArray[np.float64], columns: NDArray[np.int32], offsets: NDArray[np.int64]
    ) -> csr_matrix:
        return csr_matrix((values, columns, offsets), shape=(len(offsets) - 1, len(self.map_)))
