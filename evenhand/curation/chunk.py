"""Documents to passages."""

import json

from evenhand.curation.sentences import join, length, sentences, to_prose
from evenhand.schemas.balance import Chunk
from evenhand.schemas.ids import content_id
from evenhand.schemas.records import Document, Passage, Rejection


def chunk_document(
    document: Document, settings: Chunk | None, language: str
) -> tuple[list[Passage], list[Rejection]]:
    runs: list[list[str]] = [[]]
    for section in document.sections:
        for sentence in sentences(to_prose(section.text, language)):
            if settings and length(" ".join(runs[-1]), "words") >= settings.words:
                runs.append([])
            runs[-1].append(sentence)
        if settings:
            runs.append([])
    where = (document.name, document.source, f"row {document.row}", document.domain, language)
    proses = [join(run, language) for run in runs if run]
    fields = json.dumps(dict(document.fields))
    return [Passage(content_id(p.text), p.text, p.ends, *where, fields) for p in proses], []
