"""The requests of the `paraphrase` attack."""

from evenhand.generators.questions import Asker, Question
from evenhand.generators.tasks.task import Job
from evenhand.schemas.generator import Generator
from evenhand.schemas.ids import content_id
from evenhand.schemas.recipe import PARAPHRASE, Recipe, attack_subset
from evenhand.schemas.records import Passage

PROMPT = (
    "Paraphrase the following text. Use other words and other sentence structures, and keep its meaning, its "
    "language and its length, about {words} words. Reply with the paraphrase only.\n\n{text}"
)


def paraphraser(recipe: Recipe) -> Generator:
    """The recipe's paraphraser, with its model and decoding but not its task."""
    generator = recipe.generator(str(recipe.robustness and recipe.robustness.paraphraser))
    own = {"task": "rewrite", "prompt": PROMPT, **dict.fromkeys(("persona", "max_tokens", "copy_threshold"))}
    return generator.model_copy(update=own)


def paraphrase_question(asker: Asker, row_id: str, subset: str, text: str) -> Question:
    """The request depends on the text alone, so a text that two subsets hold is paid for once."""
    passage = Passage(content_id(text), text, [len(text)], "", "", "", "", "")
    question = asker.about_passage(Job(passage, 0, asker.seed))
    assert question  # any text suits a rewrite
    name = attack_subset(subset, PARAPHRASE)
    return question._replace(purpose=question.purpose._replace(subset=name, passage_id=None, clean_id=row_id))
