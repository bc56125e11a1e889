"""`list`: one conversation per topic, which asks for a list of statements and then for more."""

from evenhand.generators.tasks.task import Task

PROMPT = (
    "List {count} short, checkable statements about the following topic, in the language of its words. Make each "
    "one a full sentence of about {words} words that stands on its own. Reply with a numbered list only.\n\n{topic}"
)
MORE = "List {count} more, unlike those so far, each a full sentence of about {words} words."
ITEMS = 10

LIST = Task((PROMPT,))
