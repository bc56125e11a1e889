"""The ways to generate. A new task is one module and one line here."""

from evenhand.generators.tasks.boundary import BOUNDARY
from evenhand.generators.tasks.continuation import CONTINUE
from evenhand.generators.tasks.listing import LIST
from evenhand.generators.tasks.mirror import MIRROR
from evenhand.generators.tasks.mixed import MIXED
from evenhand.generators.tasks.polish import POLISH
from evenhand.generators.tasks.prompted import PROMPTED
from evenhand.generators.tasks.rewrite import REWRITE
from evenhand.schemas.generator import Generator

TASKS = {
    "rewrite": REWRITE,
    "polish": POLISH,
    "continue": CONTINUE,
    "mirror": MIRROR,
    "prompt": PROMPTED,
    "list": LIST,
    "boundary": BOUNDARY,
    "mixed": MIXED,
}


def copy_threshold(generator: Generator) -> float:
    return generator.copy_threshold or TASKS[generator.task].copy_threshold
