"""scikit-learn estimators and transformers over strings, trees and lattices.

`X` is a list, an array or a column of records. A record is a `str`, a tuple or list of words, a `wfst.Tree` or a
weighted acceptor. `kernel` is a machine, or an expression such as "spectrum(3)".
"""

try:
    import sklearn as _sklearn  # noqa: F401
except ModuleNotFoundError as missing:
    missing.add_note("wfst.sklearn needs scikit-learn, which `pip install 'wfst-lang[sklearn]'` installs")
    raise

from ._svm import SVC, SVR, FeatureWeight
from ._transformers import Features, Gram

__all__ = ["SVC", "SVR", "FeatureWeight", "Features", "Gram"]
