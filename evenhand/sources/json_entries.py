"""Streams the entries of a JSON or JSON Lines file, and carries on past a broken one."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from evenhand.schemas.errors import InputError
from evenhand.sources.files import MAX_WHOLE, MB, Broken, lines, open_text

_DECODER = json.JSONDecoder(strict=False)
_TOO_DEEP = "is nested too deeply"
_VISIBLE = re.compile(r"\S")
_OPENING = re.compile(r'\{\s*"(?:@\w+"\s*:\s*"[^"]*"|[^"]*"\s*:)')


def parse_json(text: str) -> Any:
    """The value, or Broken."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        pass
    try:
        # Python writes NaN, and web pages leave raw line breaks in strings. orjson takes neither.
        return _DECODER.decode(text.strip().lstrip("\ufeff").removesuffix(","))
    except RecursionError:
        return Broken(text, _TOO_DEEP)
    except ValueError as error:
        return Broken(text, f"is not valid JSON ({getattr(error, 'msg', error)})")


def json_entries(path: Path, holders: Collection[str]) -> Iterator[Any]:
    """Each line, each element of a top-level list or of a list under a key in `holders`, or the object."""
    with open_text(path) as stream:
        head = [line for line in stream.read(MB).split("\n", 20)[:20] if line.strip()]
        stream.seek(0)
        whole = [isinstance(parse_json(line), dict) and not line.rstrip().endswith(",") for line in head]
        opens = not head or head[0].lstrip().startswith("[") or head[0].rstrip().endswith(("[", "{"))
        if len(head) > 1 and not opens and (whole[0] or sum(whole) * 2 >= len(head)):
            yield from (parse_json(line) for line in lines(stream) if not line.isspace())
            return
        cursor = _Cursor(stream)
        while mark := cursor.peek():
            if mark == "[":
                yield from _elements(cursor)
            elif mark == "{":
                yield from _members(cursor, holders)
            else:
                yield cursor.value()
            cursor.skip(",")


class _Cursor:
    def __init__(self, stream: IO[str]) -> None:
        self.stream, self.text, self.at, self.line = stream, "", 0, 1

    def fill(self) -> bool:
        held = len(self.text) - self.at
        if held >= MAX_WHOLE:
            raise InputError(f"has an entry of over {MAX_WHOLE // MB} MB; save it as JSON Lines")
        more = self.stream.read(max(MB, held))
        if more:
            self.line += self.text.count("\n", 0, self.at)
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

    def peek(self) -> str:
        while not (found := _VISIBLE.search(self.text, self.at)):
            self.at = len(self.text)
            if not self.fill():
                return ""
        self.at = found.start()
        return found.group()

    def skip(self, mark: str) -> bool:
        found = self.peek() == mark
        self.at += found
        return found

    def value(self, recover: bool = False) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except RecursionError:
                raise self.error(_TOO_DEEP, self.at) from None
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 10
                if cut_short and self.fill():
                    continue
                cut_short = cut_short and not self.text[error.pos : error.pos + 20].rstrip().endswith(
                    ("]", "}")
                )
                if recover and not cut_short:
                    return self._pass_over(error)
                raise self.error("ends too early" if cut_short else error.msg, error.pos) from None
            except ValueError:
                raise self.error("has a number that is too long", self.at) from None
            # A number at the end of the buffer may go on in the next one.
            if end < len(self.text) - 10 or not self.fill():
                self.at = end
                return value

    def _pass_over(self, error: json.JSONDecodeError) -> Broken:
        """Entries of one list open alike, which shows where the next begins."""
        problem = self.error(error.msg, error.pos)
        if not (opening := _OPENING.match(self.text, self.at)):
            raise problem
        while (end := self.text.find(opening.group(), self.at + 1)) < 0:
            if not self.fill():
                # The last entry runs to the bracket that closes the list.
                end = self.text.rfind("]", self.at)
                break
        if end < 0:
            raise problem
        text, self.at = self.text[self.at : end], end
        return Broken(text, f"is not valid JSON ({error.msg})")

    def error(self, problem: str, at: int) -> InputError:
        line = self.line + self.text.count("\n", 0, at)
        return InputError(f"line {line}: the JSON cannot be read ({problem}); repair it or get a new copy")


def _elements(cursor: _Cursor) -> Iterator[Any]:
    cursor.skip("[")
    while not cursor.skip("]"):
        yield cursor.value(recover=True)
        cursor.skip(",")


def _members(cursor: _Cursor, holders: Collection[str]) -> Iterator[Any]:
    cursor.skip("{")
    members: dict[str, Any] = {}
    streamed = False
    while not cursor.skip("}"):
        key = cursor.value()
        if not isinstance(key, str) or not cursor.skip(":"):
            raise cursor.error("Expecting a key in double quotes and a colon", cursor.at)
        if key in holders and cursor.peek() == "[" and "columns" not in members:
            streamed = True
            yield from _elements(cursor)
        else:
            members[key] = cursor.value()
        cursor.skip(",")
    if not streamed:
        yield members
