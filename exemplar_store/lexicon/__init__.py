"""Words to features, and pairs of forms to outcomes.

Rules are stored with a memory and applied to every later row, so what a row gives here never
depends on any other row.
"""

from exemplar_store.lexicon.inflection import change, changes, inflect
from exemplar_store.lexicon.rules import Derived, Rule
from exemplar_store.lexicon.segments import PADDING, Segmentation
from exemplar_store.lexicon.windows import Window

__all__ = ["PADDING", "Derived", "Rule", "Segmentation", "Window", "change", "changes", "inflect"]
