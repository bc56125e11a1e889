"""The perturbations that need no model. A new one is one function and one line here."""

from collections.abc import Callable
from random import Random

from evenhand.curation.perturb import surface, wording
from evenhand.curation.perturb.edits import Edit

PERTURBATIONS: dict[str, Callable[[str, str, Random], list[Edit]]] = {
    "homoglyph": surface.homoglyph,
    "zero_width_space": surface.zero_width_space,
    "whitespace": surface.whitespace,
    "upper_lower": surface.upper_lower,
    "insert_paragraphs": surface.insert_paragraphs,
    "misspelling": surface.misspelling,
    "article_deletion": wording.article_deletion,
    "number": wording.number,
    "alternative_spelling": wording.alternative_spelling,
    "synonym": wording.synonym,
}
