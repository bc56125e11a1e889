import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.output import Json, ReleasePath, say, show

if TYPE_CHECKING:
    from evenhand.release.trace import Trace


def _part(title: str, text: str | None) -> None:
    if text:
        say(f"  {title}:\n{textwrap.indent(text.strip(), '    ')}")


def _describe(trace: "Trace") -> None:
    for each in trace.rejections:
        say(f"{trace.id} was rejected at {each['stage']} as {each['reason']}")
        _part("Detail", each["detail"])
        _part("Text", each["text"])
    if trace.sides:
        attack = f", under the attack {trace.attack}" if trace.attack else ""
        say(f"{trace.id}: subset {trace.subset}, split {trace.split}, balanced by {trace.method}{attack}")
    for side in trace.sides:
        say(f"\n{side.id}: label {side.label}, {side.model}")
        if origin := side.origin:
            file = (
                f"{origin.source.name} (SHA-256 {origin.source.sha256[:16]}, {origin.source.license})"
                if origin.source
                else origin.document
            )
            say(f"  From: {file}, {origin.place}")
        for call in side.calls:
            for message in call.prompt:
                _part(f"Prompt ({message['role']})", message["content"])
            _part("Response, as received", call.response)
            if call.prompt:
                cost = "price unknown" if call.usd is None else f"${call.usd:.6f}"
                say(f"  Cost: {call.input_tokens} tokens in, {call.output_tokens} out, {cost}")
        _part("Cut from the start", side.cut_before)
        _part("Row", side.text)
        for start, end in side.spans or ():
            _part(f"Its AI text at [{start}:{end}]", side.text[start:end])
        _part("Cut from the end", side.cut_after)


def command(
    release: ReleasePath,
    row: Annotated[str, typer.Argument(metavar="ID", help="A row's id, or a pair's, or a rejection's.")],
    as_json: Json = False,
) -> None:
    """Take a row back to its source, prompt, raw response, cuts and cost."""
    from evenhand.release.trace import trace

    show(trace(release, row), as_json, _describe)
