"""spaCy's tokens, from a process of their own.

Importing spaCy loads PyTorch wherever it is installed, which triples the wait. A separate process can do
without it, and can start while other work goes on.
"""

import atexit
import json
import os
import subprocess
import sys
import threading
from collections.abc import Sequence
from functools import cache

from evenhand.schemas.errors import EvenhandError

# spaCy takes quadratic time on a long run of punctuation, and no keyword is this long.
_MAX_CHUNK = 200
_TURN = threading.Lock()


def start_tokeniser() -> None:
    """Begin loading spaCy, and return at once. Optional: it only moves the wait."""
    with _TURN:
        _process(os.getpid())


def terms(chunks: Sequence[str], language: str = "en") -> list[list[str]]:
    """For each run of non-space characters, its tokens in lower case, less stop words and punctuation."""
    pieces = [chunk if len(chunk) <= _MAX_CHUNK or chunk[0] > "\u2e80" else "" for chunk in chunks]
    with _TURN:
        process = _process(os.getpid())
        assert process.stdin and process.stdout
        try:
            print(json.dumps([language, pieces]), file=process.stdin, flush=True)
            found: list[list[str]] = json.loads(process.stdout.readline())
        except BaseException as error:
            # An interrupted exchange would hand its answer to the next caller.
            _stop(process)
            _process.cache_clear()
            if isinstance(error, OSError | ValueError):
                raise EvenhandError('spaCy did not start; python -c "import spacy" shows why') from None
            raise
    return found


@cache
def _process(owner: int) -> "subprocess.Popen[str]":
    pipe = subprocess.PIPE
    command = [sys.executable, "-P", "-m", __name__]
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True)
    atexit.register(lambda: _stop(process) if os.getpid() == owner else None)
    return process


def _stop(process: "subprocess.Popen[str]") -> None:
    if process.returncode is None:
        process.kill()
        process.communicate()


def _serve() -> None:
    sys.modules["torch"] = None  # type: ignore[assignment]
    import spacy

    @cache
    def tokeniser(language: str) -> "spacy.tokenizer.Tokenizer":
        try:
            return spacy.blank(language).tokenizer
        except ImportError:  # a language that spaCy lacks, or that needs a further package
            return spacy.blank("xx").tokenizer

    tokeniser("en")
    for line in sys.stdin:
        language, chunks = json.loads(line)
        found = [
            [token.lower_ for token in tokens if not token.is_stop and any(map(str.isalnum, token.text))]
            for tokens in map(tokeniser(language), chunks)
        ]
        print(json.dumps(found), flush=True)


if __name__ == "__main__":
    _serve()
