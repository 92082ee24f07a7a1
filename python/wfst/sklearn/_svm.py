"""Support vector machines. They call the library's `svm`, as a script would."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

import wfst

from .. import _native
from ._base import DEFAULT_KERNEL, RecordEstimator

if TYPE_CHECKING:
    from .._types import Kernel, Path, Record, Records


class FeatureWeight(NamedTuple):
    """A feature that speaks for a class, or in regression for "higher" or "lower"."""

    label: Any
    feature: str
    weight: float


class _SupportVectorMachine(RecordEstimator):
    """What classifiers and regressors share."""

    C: float
    normalize: bool
    tol: float
    cache_size: float

    def _train(self, X: Records, labels: list[Any], sample_weight: ArrayLike | None, **options: Any) -> None:
        self.model_: wfst.Svm = wfst.svm(
            self._machine(),
            _native.records(X),
            labels,
            C=self.C,
            normalize=self.normalize,
            tolerance=self.tol,
            cache=self.cache_size,
            weights=None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64),
            **options,
        )
        self.support_ = np.array(self.model_.support_indices, dtype=np.intp)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _fitted(self) -> wfst.Svm:
        check_is_fitted(self)
        return self.model_

    def _label(self, name: str) -> Any:
        """Returns what the user calls one of the model's classes."""
        return name

    @property
    def support_vectors_(self) -> list[Record]:
        """The training records that the decisions depend on."""
        return self._fitted().support_vectors

    @property
    def dual_coef_(self) -> NDArray[np.float64]:
        """A row for each pair of `model_.classes`, or one for regression, with a column for each support vector."""
        decisions = self._fitted().coefficients
        matrix = np.zeros((len(decisions), len(self.support_vectors_)))
        for row, terms in enumerate(decisions):
            for column, coefficient in terms:
                matrix[row, column] = coefficient
        return matrix

    @property
    def intercept_(self) -> NDArray[np.float64]:
        """The bias for each row of `dual_coef_`."""
        return np.array(self._fitted().biases)

    def feature_weights(self, n: int | None = 10) -> list[FeatureWeight]:
        """Lists the n features that weigh most for each class, or all of them, as `wfst svm features` does."""
        rows = wfst.heaviest(self._fitted(), 2**53 if n is None else n)
        return [FeatureWeight(self._label(name), feature, float(weight)) for name, feature, weight in rows]

    def save(self, path: Path) -> None:
        """Writes the `.wfm` file that `wfst svm train` would."""
        self._fitted().save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads a `.wfm` file, ready to predict. The file holds no C and no `support_`, and its classes are strings."""
        model = wfst.load(path)
        is_classifier = issubclass(cls, ClassifierMixin)
        if not isinstance(model, wfst.Svm) or bool(model.classes) != is_classifier:
            raise wfst.ArgumentError(f"{path} holds no {'classifier' if is_classifier else 'regressor'}, but {model}")
        estimator = cls(kernel=model.kernel, normalize=model.is_normalized)
        estimator._adopt(model)
        return estimator

    def _adopt(self, model: wfst.Svm) -> None:
        self.model_ = model


class SVC(ClassifierMixin, _SupportVectorMachine):
    """A support vector classifier, as `wfst svm train` makes it.

    `C`, `class_weight`, `probability`, `tol` and `cache_size` are those of scikit-learn's `SVC`. With `normalize`,
    K(x, y) is divided by √(K(x, x) K(y, y)). After `fit`, `model_` is the `wfst.Svm`, and `support_` has the places of
    the support vectors.
    """

    def __init__(
        self,
        kernel: Kernel = DEFAULT_KERNEL,
        C: float = 1.0,
        *,
        normalize: bool = True,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        probability: bool = False,
        tol: float = 0.001,
        cache_size: float = 2000,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.normalize = normalize
        self.class_weight = class_weight
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size

    def fit(self, X: Records, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Trains. A record's weight multiplies its C."""
        labels = column_or_1d(y, warn=True)
        check_classification_targets(labels)
        classes, places = np.unique(labels, return_inverse=True)
        names = [_name(label) for label in classes.tolist()]
        class_weight: object = self.class_weight
        if isinstance(class_weight, Mapping):
            # A key may equal a label of another type, as 1 does True.
            known = dict(zip(classes.tolist(), names, strict=True))
            class_weight = {known.get(label, _name(label)): factor for label, factor in class_weight.items()}
        self._train(
            X,
            [names[place] for place in places],
            sample_weight,
            class_weight=class_weight,
            positive=names[1] if len(names) == 2 else None,
            label_spellings="distinct",
            probabilities=self.probability,
        )
        if len(self.model_.classes) < len(names):
            del self.model_
            raise wfst.ArgumentError(f"some of the labels {names} are spellings of one number; make them the same")
        self._set_classes(classes, names)
        return self

    def _adopt(self, model: wfst.Svm) -> None:
        super()._adopt(model)
        self.probability = model.has_probabilities
        self._set_classes(np.array(model.classes), model.classes)

    def _set_classes(self, classes: NDArray[Any], names: list[str]) -> None:
        self.classes_ = classes
        # The model may order its classes in another way. This has the place in `classes_` of each of them.
        places = {name: place for place, name in enumerate(names)}
        self._places = np.array([places[name] for name in self.model_.classes])

    def _label(self, name: str) -> Any:
        return self.classes_.item(self._places[self.model_.classes.index(name)])

    def predict(self, X: Records) -> NDArray[Any]:
        """Returns the class of each record."""
        _, winners = self._fitted().decide(X)
        return self.classes_.take(self._places[winners])

    def _has_probabilities(self) -> bool:
        return self.probability

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Records) -> NDArray[np.float64]:
        """Returns the probability of each of `classes_` for each record. It needs `probability=True`."""
        rows = np.array(wfst.probabilities(self._fitted(), _native.records(X)), dtype=np.float64)
        return rows.reshape(-1, len(self.classes_))[:, np.argsort(self._places)]

    def decision_function(self, X: Records) -> NDArray[np.float64]:
        """For two classes, returns a value for each record that is positive for `classes_[1]`.

        For more, each class has a column. It holds the number of pairs that the class wins, plus less than a third for
        how clearly it does. `model_.decide` gives the value of each pair.
        """
        values, _ = self._fitted().decide(X)
        if len(self.classes_) == 2:
            return values[:, 0]
        wins = np.zeros((len(values), len(self.classes_)))
        margins = np.zeros_like(wins)
        for value, (earlier, later) in zip(values.T, combinations(self._places, 2), strict=True):
            wins[:, later] += value > 0
            wins[:, earlier] += value <= 0
            margins[:, later] += value
            margins[:, earlier] -= value
        scores: NDArray[np.float64] = wins + margins / (3 * (1 + abs(margins)))
        return scores


class SVR(RegressorMixin, _SupportVectorMachine):
    """A support vector regressor, as `wfst svm train --regression` makes it.

    An error up to `epsilon` costs nothing. The other parameters and the attributes are those of `SVC`.
    """

    def __init__(
        self,
        kernel: Kernel = DEFAULT_KERNEL,
        C: float = 1.0,
        *,
        epsilon: float = 0.1,
        normalize: bool = True,
        tol: float = 0.001,
        cache_size: float = 2000,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.normalize = normalize
        self.tol = tol
        self.cache_size = cache_size

    def fit(self, X: Records, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Trains. A record's weight multiplies its C."""
        targets = column_or_1d(y, dtype=np.float64, warn=True).tolist()
        self._train(X, targets, sample_weight, regression=True, epsilon=self.epsilon)
        return self

    def predict(self, X: Records) -> NDArray[np.float64]:
        """Returns the number for each record."""
        values, _ = self._fitted().decide(X)
        return values[:, 0]


def _name(label: object) -> str:
    """Spells a label as the model will."""
    is_whole = isinstance(label, float) and label.is_integer()
    return normalize("NFC", f"{label:.0f}" if is_whole else str(label))
