"""The prompts of the two hypotheses. Who is expected to write comes from the user alone."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from evenhand.generators.prompts import render, slots
from evenhand.schemas.bayes import Wording, Wordings
from evenhand.schemas.errors import InputError
from evenhand.schemas.yaml_text import parse_yaml, validate
from evenhand.sources.files import decode, read_bytes, reading

Phrases = str | Sequence[str]
OwnWordings = str | os.PathLike[str] | Sequence[Mapping[str, str] | Wording]

# The two prompts of a wording differ only by the persona, so what they share cancels in the factor.
WORDINGS = tuple(
    Wording(plain=plain, persona=persona)
    for plain, persona in (
        ("{task}", "{task}\n\nWrite as {persona}."),
        ("Here is your task. {task}", "You are {persona}. Here is your task. {task}"),
        ("{task}\n\nGive only the text.", "{task}\n\nGive only the text, in the voice of {persona}."),
        ("Please do the following.\n{task}", "Please do the following as {persona} would.\n{task}"),
        ("Task: {task}", "Writer: {persona}\nTask: {task}"),
        ("{task} Begin at once.", "{task} Imagine that you are {persona}. Begin at once."),
    )
)


def tidy(text: str, what: str) -> str:
    """Less what an editor or a shell adds unasked."""
    try:
        text.encode()
    except UnicodeError:
        raise InputError(f"{what} is not valid Unicode: give it as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").strip()


def read_text(path: str | os.PathLike[str]) -> str:
    with reading(os.fspath(path)):
        return decode(read_bytes(Path(path)))


def _phrases(given: Phrases | None, option: str, example: str) -> list[str]:
    found = [tidy(each, option) for each in ([given] if isinstance(given, str) else given or [])]
    if not found or not all(found):
        raise InputError(f"the Bayes factor needs {option}: {example}")
    return found


def _templates(own: OwnWordings) -> list[Wording]:
    if isinstance(own, str | os.PathLike):
        name = os.fspath(own)
        values = parse_yaml(read_text(own), name)
    else:
        name, values = "wordings", {"wordings": list(own)}
    templates = validate(Wordings, values, name).wordings
    for number, wording in enumerate(templates):
        for key, wanted in (("plain", ["task"]), ("persona", ["task", "persona"])):
            place = f"{name}: wordings[{number}].{key}"
            if set(slots(tidy(getattr(wording, key), place))) != set(wanted):
                needed = " and ".join(f"{{{slot}}}" for slot in wanted)
                raise InputError(f"{place}: must have {needed}, and no other name in braces")
    return templates


def prompts(task: Phrases | None, persona: Phrases | None, own: OwnWordings | None = None) -> list[Wording]:
    """Templates, tasks and personas are taken in turn, until each has been used."""
    tasks = _phrases(task, "--task", 'say what the writer was asked for, as in "Review a film."')
    personas = _phrases(persona, "--persona", 'say who is expected to write, as in "a film critic"')
    templates = WORDINGS if own is None else _templates(own)
    filled = []
    for number in range(max(len(templates), len(tasks), len(personas))):
        template = templates[number % len(templates)]
        value = {"task": tasks[number % len(tasks)], "persona": personas[number % len(personas)]}.__getitem__
        filled.append(Wording(plain=render(template.plain, value), persona=render(template.persona, value)))
    # A repeated wording would agree with itself, and make the sign look stable.
    return list(dict.fromkeys(filled))
