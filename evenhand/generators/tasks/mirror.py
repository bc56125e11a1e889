"""`mirror`: the model summarises a passage, then writes afresh from the summary alone."""

from evenhand.generators.tasks.task import Task

SUMMARISE = (
    "Summarise the following passage in two sentences, in its language. "
    "Reply with the summary only.\n\n{text}"
)
EXPAND = (
    "Write an original passage of about {words} words that the following summary describes, in the summary's "
    "language. Write the passage itself, not an account of it. Reply with the passage only.\n\n{text}"
)

MIRROR = Task((SUMMARISE, EXPAND), from_memory=True)
