"""What all the estimators share."""

from sklearn.base import BaseEstimator
from sklearn.utils import Tags

DEFAULT_KERNEL = "spectrum(3)"


class RecordEstimator(BaseEstimator):
    """An estimator whose input is a list of records, and no matrix of numbers."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.string = True
        return tags
