"""`evenhand bayes`."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.output import Json, say, show, table
from evenhand.schemas.errors import InputError

if TYPE_CHECKING:
    from evenhand.schemas.bayes import BayesFactor

Task = Annotated[
    list[str] | None,
    typer.Option(metavar="TEXT", help="For the Bayes factor: what was asked for. Repeat it in other words."),
]
Persona = Annotated[
    list[str] | None,
    typer.Option(
        metavar="TEXT", help="For the Bayes factor: who is expected to write. Repeat it in other words."
    ),
]
WordingsFile = Annotated[
    str | None, typer.Option(metavar="FILE", help="For the Bayes factor: your own prompt templates, in YAML.")
]

_STRONGEST = 10
_VERDICTS = {
    "ai": "Leans to AI: the text is likelier without the persona.",
    "human": "Leans to human: the text is likelier with the persona.",
    "abstain": "No verdict: the sign is not stable.",
}


def command(
    text: Annotated[str | None, typer.Argument(metavar="[TEXT]", help="The text to weigh.")] = None,
    file: Annotated[
        str | None, typer.Option("--file", metavar="FILE", help="Read the text from here.")
    ] = None,
    task: Task = None,
    persona: Persona = None,
    model: Annotated[
        str | None,
        typer.Option(
            "--model",
            metavar="MODEL",
            help="A Hugging Face name or a folder. [default: SmolLM2-135M-Instruct]",
        ),
    ] = None,
    wordings: WordingsFile = None,
    opening: Annotated[
        int | None, typer.Option(metavar="TOKENS", help="The opening to discount. [default: 4]")
    ] = None,
    max_tokens: Annotated[
        int | None, typer.Option(metavar="TOKENS", help="The most of the text to weigh. [default: 512]")
    ] = None,
    samples: Annotated[int, typer.Option(help="Texts to draw from each hypothesis.")] = 0,
    seed: Annotated[int, typer.Option(help="Of the samples.")] = 0,
    tokens: Annotated[
        bool, typer.Option("--tokens", help="List every token, not only the strongest.")
    ] = False,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda, cuda:N or mps.")] = "auto",
    as_json: Json = False,
) -> None:
    """Weigh one text: is it likelier from a model given the task alone, or also told who is writing?"""
    from evenhand.flows.bayes import bayes

    if text is not None and file is not None:
        raise InputError("give either a text or --file, not both")
    # Unlike Path.is_file, this takes any text without raising.
    if text and os.path.isfile(text):  # noqa: PTH113
        raise InputError(f"{text} is a file: to weigh what it holds, give --file {text}")
    result = bayes(
        text if file is None else Path(file),
        task,
        persona,
        model=model,
        wordings=wordings,
        opening=opening,
        max_tokens=max_tokens,
        samples=samples,
        seed=seed,
        device=device,
    )
    show(result, as_json, lambda found: _describe(found, tokens))


def _quoted(text: str, most: int = 110) -> str:
    shown = text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"
    return json.dumps(shown, ensure_ascii=False)


def _describe(result: "BayesFactor", every_token: bool) -> None:
    if result.verdict:
        _describe_factor(result, every_token)
        say(f"\n{_VERDICTS[result.verdict]} This is no evidence against a writer.")
    for sample in result.samples:
        say(f"\nSampled from {sample.hypothesis}, wording {sample.wording}: log B = {sample.log_factor:+.2f}")
        say(sample.text)
    for note in result.notes:
        say(f"\nNote: {note}")


def _describe_factor(result: "BayesFactor", every_token: bool) -> None:
    say(f"log B = {result.log_factor:+.2f} over {len(result.tokens):,} tokens, by {result.model}")
    if result.interval:
        low, high = result.interval
        say(f"Spread over wordings {result.spread:.2f}; 95% interval [{low:+.2f}, {high:+.2f}]")
    say()
    table(
        ["wording", "log B", "persona prompt"],
        ([at, f"{each.log_factor:+.2f}", _quoted(each.persona)] for at, each in enumerate(result.wordings)),
    )
    listed = list(enumerate(result.tokens))
    if not every_token:
        listed = sorted(listed, key=lambda each: -abs(each[1].contribution))[:_STRONGEST]
    say()
    table(
        ["place", "token", "plain", "persona", "weight", "contribution"],
        (
            [
                at,
                _quoted(t.text),
                f"{t.plain:.2f}",
                f"{t.persona:.2f}",
                f"{t.weight:.2f}",
                f"{t.contribution:+.2f}",
            ]
            for at, t in listed
        ),
    )
