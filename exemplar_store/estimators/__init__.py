"""IB1, AML and NDL as scikit-learn classifiers. They need no database."""

from importlib.util import find_spec

from exemplar_store.core.errors import MissingExtraError

if not find_spec("sklearn"):
    raise MissingExtraError("exemplar_store.estimators", "comparison")

from exemplar_store.estimators.classifiers import AMLClassifier, IB1Classifier, NDLClassifier

__all__ = ["AMLClassifier", "IB1Classifier", "NDLClassifier"]
