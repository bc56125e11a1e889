"""One vector per claim. It depends on the text and the model alone, so it is computed once and cached."""

import os
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np

from evenhand.curation.topics.encoder import Floats
from evenhand.curation.topics.model import model_digest, open_model
from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.records import Workers
from evenhand.schemas.topics import Topics

ENGLISH_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# Components are multiples of 1/GRID. Every sum in a dot product is then exact in 32 bits, so similarities
# do not depend on the order in which a library adds, or on its number of threads.
GRID = 2048

_FORMAT = 1  # part of the cache's name: raise it when the same text would get another vector
_SHARD = 2048
_LONGEST = 4000  # characters, more than any model here reads

_WORD = re.compile(r"[\w$%]+")
# Apostrophes, the stops in "U.S.", and all but the leading digits of "1,200.50".
_DETAIL = re.compile(r"['’]|(?<=\b[A-Z])\.(?=[A-Z]\b)|(?<=\d)(?:[.,]\d+)+")
_FILLER_WORDS = """
    a an the this that these those of to in on at by for from with as and or but
    is are was were be been being has have had do does did will would can could says said say
    i im ive we weve you he she it they me him them my our your his her its their there here
    who which what when where while than then so if because about into over up out after before during since
    all any some every each more most only just also even very now ever actually
"""
_FILLERS = frozenset(_FILLER_WORDS.split())
_NAMES = ("WHO", "IT")


def choose_model(settings: Topics, language: str) -> str:
    """`language` is a code such as "en", or "any"."""
    return settings.model or (ENGLISH_MODEL if language == "en" else MULTILINGUAL_MODEL)


def embed(
    texts: Sequence[str], model: str, cache: Path | None = None, workers: Workers | None = None
) -> Floats:
    """Unit vectors, one row per text. `model` is a Hugging Face name or an absolute folder.

    With a `cache` folder, vectors are saved as they come and never computed again.
    """
    if not texts:
        return np.empty((0, 0), np.float32)
    inputs = [text[:_LONGEST].encode(errors="replace").decode() for text in texts]
    if model == ENGLISH_MODEL:
        inputs = list(map(condense, inputs))
    ids = {text: content_id(text) for text in inputs}
    path = cache / "embeddings" / f"{content_id(_FORMAT, model_digest(model))}.sqlite" if cache else None
    try:
        with closing(_open_store(path)) as store:
            rows = {
                text: row[0]
                for text, key in ids.items()
                for row in store.execute("SELECT vector FROM vectors WHERE id = ?", (key,))
            }
            # Texts of like length fill a shard's batches.
            missing = sorted(ids.keys() - rows.keys(), key=lambda text: (len(text), text))
            shards = [missing[start : start + _SHARD] for start in range(0, len(missing), _SHARD)]
            if workers and len(shards) > 1:
                # A Path tells workers on other machines that they need the folder's files.
                named = Path(model) if Path(model).is_absolute() else model
                results = workers(partial(_embed_shard, named, 1), shards)
            else:
                results = map(partial(_embed_shard, model, _cores()), shards)
            for shard, vectors in zip(shards, results, strict=True):
                rows.update(zip(shard, vectors, strict=True))
                with store:
                    saved = [(ids[text], rows[text]) for text in shard]
                    store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", saved)
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path}: {error}: delete this cache of embeddings, or free some space") from None
    joined = np.frombuffer(b"".join(rows[text] for text in inputs), "<f2")
    return joined.reshape(len(texts), -1).astype(np.float32)


def condense(text: str) -> str:
    """An English claim without its punctuation and function words.

    They are two fifths of the tokens, and say more about a fact-checker's house style than about the subject.
    """
    found = _WORD.findall(_DETAIL.sub("", text))
    names = _NAMES if not text.isupper() else ()
    return " ".join(word for word in found if word in names or word.lower() not in _FILLERS) or text


def on_grid(vectors: Floats) -> Floats:
    """The rows scaled to unit length and rounded, so that their dot products are exact."""
    lengths = np.linalg.norm(vectors.astype(np.float64), axis=-1, keepdims=True)
    rounded: Floats = (np.rint(vectors * (GRID / np.maximum(lengths, 1e-12))) / GRID).astype(np.float32)
    return rounded


def _open_store(path: Path | None) -> sqlite3.Connection:
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    store = sqlite3.connect(path or ":memory:", timeout=60)
    try:
        store.execute("CREATE TABLE IF NOT EXISTS vectors (id TEXT PRIMARY KEY, vector BLOB)")
    except sqlite3.DatabaseError as error:
        store.close()
        if not path or error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            raise
        path.unlink()
        return _open_store(path)
    return store


def _embed_shard(model: str | Path, cores: int, texts: Sequence[str]) -> list[bytes]:
    return [row.tobytes() for row in on_grid(open_model(str(model))(texts, cores)).astype("<f2")]


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
