"""What a model says to its user around the text: preambles, sign-offs and refusals.

The audit's flags and the cleaner ask the same functions. Given the human source, they leave alone
whatever the source says too.
"""

import re
from collections.abc import Iterator

from evenhand.curation import phrases

_EDGE = 500  # characters at either end in which chatter is looked for
_CLAUSES = 6
_REMARK = 160  # characters in a remark that is judged by its signs of talk

# One set of characters comes first, which lets the engine skip to it.
_CLAUSE_END = re.compile(
    r"[.!?:\n：。！？](?:(?<=[\n：。！？])|(?<=:)(?![\d/])|(?<=[.!?])"
    r"(?<!Mr\.)(?<!Mrs\.)(?<!Dr\.)(?<!approx\.)(?<!e\.g\.)[.!?]*[\"”]?(?=[\s*_]|$|[A-Z][a-z' ]))"
    r"(?:(?<!\n)[*_]+)?\s*"
)
_SENTENCE_END = re.compile(
    r"[.!?\n。！？](?:(?<=[\n。！？])\s*|(?:[\"”')*_`]| ?»|\s*```|</\w+>)*\s+|(?=[A-Z]['’a-z ]))"
)
# A line or a lead-in, or else one sentence after any short exclamation.
_OPENINGS = (
    re.compile(rf"[^\n]{{1,{_REMARK}}}?(?::[*_]*\s|\n)"),
    re.compile(rf"(?:[^\n.!?]{{1,20}}[.!] )?[^\n.!?]{{1,{_REMARK}}}[.!] (?=[A-Z\"“])"),
)
_SPOKEN_OR_WRAPPED = re.compile(r"""^\s*["'“‘„«—–]|[<{]""")
_LINE = re.compile(r"\n\s*")
_RULE = re.compile(r"(?:[-*_=]{3,}\s+)*")
_STEM = re.compile(r"[\u3040-\u9fff]{2}|([^\W\d_]{4,5})[^\W\d_]*")
_OWN_REMARK = re.compile(r"I(?:['’]ve| have)? (?:wrote|written|made|came|come|prepared|created)\b")


def fold(clause: str) -> str:
    """A clause in the form that the patterns expect."""
    return clause.lower().replace("’", "'").replace("*", "").lstrip(" \t\n#>_([（¡¿-").rstrip(" \t\r\n_")


def _stems(text: str) -> set[str]:
    return {found[1] or found[0] for found in _STEM.finditer(text[: 8 * _EDGE].lower())}


def _shared(text: str, other: str) -> float:
    """The share of the word stems of `text` that `other` has too."""
    stems = _stems(text)
    return len(stems & _stems(other)) / len(stems) if stems else 0.0


def _adds_task(clause: str, edge: str) -> bool:
    return bool(phrases.ABOUT_TEXT.search(clause)) and not phrases.ABOUT_TEXT.search(edge)


def _introduces_too(clause: str, source: str) -> bool:
    edge = fold(source[: len(clause) + 100])
    if clause.rstrip(":. ") in edge:
        return True
    if _adds_task(clause, edge):
        return False
    if phrases.INTRODUCTION.match(clause) and phrases.SOURCE_INTRODUCES.search(edge):
        return True
    # A lead-in names the topic, so shared words alone prove nothing unless the source has one too.
    return (":" in edge or not clause.endswith(":")) and _shared(clause, edge.partition(":")[0]) >= 0.6


def _offers_too(sentence: str, source: str) -> bool:
    edge = fold(source[-300:])
    if sentence.rstrip(".!? ") in edge:
        return True
    if _adds_task(sentence, edge):
        return False
    return bool(phrases.SOURCE_OFFERS.search(edge)) or _shared(sentence, edge) >= 0.6


def _is_talk(remark: str, source: str | None) -> bool:
    """Whether a remark in no known wording is about the task, and has no counterpart in the source."""
    if not source or len(remark) > _REMARK or _SPOKEN_OR_WRAPPED.search(remark):
        return False
    if not phrases.STRONG_SIGNS.search(remark := fold(remark)):
        return False
    known = fold(source[: 8 * _EDGE])
    strong, weak = (
        len({sign for sign in signs.findall(remark) if sign == ":" or sign not in known})
        for signs in (phrases.STRONG_SIGNS, phrases.WEAK_SIGNS)
    )
    return strong > 0 and 2 * strong + weak >= 3 and _shared(remark, source) < 0.34


def _clauses(text: str, start: int = 0) -> Iterator[tuple[int, int]]:
    limit = start + _EDGE
    for _ in range(_CLAUSES):
        found = _CLAUSE_END.search(text, start, limit)
        if found is None:
            if start < len(text):
                yield start, min(len(text), limit)
            return
        yield start, found.end()
        start = found.end()


def _run_in(raw: str) -> int:
    """The length of an announcement that the text follows with no more than a comma or dash."""
    found = phrases.RUN_IN.match(raw.lower().replace("’", "'"))
    if found is None or _OWN_REMARK.match(raw, found.end()):
        return 0
    following = raw[found.end() : found.end() + 1]
    return found.end() if following.isupper() or following in ('"', "“") else 0


def _announcement(raw: str, first: bool) -> int:
    """How much of this clause introduces the text. Only the `first` of a response may do so vaguely."""
    clause = fold(raw)
    colon, alone = clause.endswith((":", "：")), "\n" in raw
    if phrases.ANNOUNCEMENT.match(clause):
        if not (colon and alone) and (length := _run_in(raw)):
            return length
        # "Here is the text of the treaty, which..." is prose.
        plain = colon or alone or not phrases.INTRODUCTION.match(clause) or phrases.MANNER.search(clause)
        return len(raw) if plain else 0
    if colon and alone and phrases.HANDOVER.search(clause):
        return len(raw)
    if not first:
        return 0
    if (colon or alone) and phrases.LABEL.match(clause):
        return len(raw)
    introduces = colon and phrases.INTRODUCTION.match(clause) and (alone or phrases.PIECE.search(clause))
    return len(raw) if introduces or phrases.WILLING.match(clause) else 0


def preamble_end(text: str, source: str | None = None) -> int:
    """Where the text proper starts: 0 if there is no preamble."""
    end, first = 0, True
    for start, stop in _clauses(text):
        raw = text[start:stop]
        if not first and ":" not in raw and "：" not in raw:
            if text.find(":", stop, _EDGE) < 0 and text.find("：", stop, _EDGE) < 0:
                break
            continue
        clause = fold(raw)
        if not clause or _RULE.fullmatch(raw):
            continue
        if first and phrases.ASSENT.match(clause):
            eager = phrases.EAGER.match(clause.replace(".", "!") if "\n\n" in raw else clause)
            if eager and not (source and phrases.EAGER.match(source[:40].lower())):
                end = stop
            continue
        length = _announcement(raw, first)
        if not length:
            first = False
            continue
        if source and _introduces_too(fold(raw[:length]), source):
            break
        # Remarks may lead up to an announcement, but so may a first version of the text.
        if not first and not _are_remarks(text[end:start], clause, source):
            break
        end, first = start + length, True
        if length < len(raw):
            return end
    for opening in _OPENINGS if source else ():
        found = opening.match(text, end)
        if found and len(found[0]) < len(text) - found.end() and _is_talk(found[0], source):
            return found.end()
    return end


def _are_remarks(before: str, announcement: str, source: str | None) -> bool:
    if len(before) > 300 or phrases.FURTHER.search(announcement):
        return False
    about_task = phrases.TASK.search(announcement) or phrases.REMARK.search(fold(before))
    return bool(about_task) and not (source and _shared(before, source) >= 0.4)


def _is_spoken(rest: str) -> bool:
    """Whether `rest` closes a quotation that opened before it, and so is a character's speech."""
    return rest.count('"') % 2 == 1 or rest.count("”") > rest.count("“") or rest.count("»") > rest.count("«")


def _note_line(text: str, source: str | None) -> int:
    """Where a line starts that opens notes on the changes, or a further version."""
    for found in _LINE.finditer(text):
        start = found.end()
        line = fold(text[start : start + 240].partition("\n")[0])
        if not (phrases.NOTE_LINE.match(line) or phrases.ALTERNATIVE.match(line) or phrases.NOTE.match(line)):
            continue
        if not (source and _says_too(line, source)):
            return found.start()
    return len(text)


def _says_too(note: str, source: str) -> bool:
    whole = fold(source[-8 * _EDGE :])
    if phrases.TASK.search(note) and not phrases.TASK.search(whole):
        return False
    label, colon, _ = note.partition(":")
    if label != "note" and label + colon in whole:
        return True
    return _shared(note, whole) >= (0.3 if phrases.TASK.search(note) else 0.6)


def sign_off_start(text: str, source: str | None = None) -> int:
    """Where the text proper ends: `len(text)` if no sign-off, note or further version follows it."""
    end = _note_line(text, source) if "\n" in text else len(text)
    before, _, last = text[:end].rpartition("\n")
    if len(before) > len(last) and _is_talk(last, source):
        end = len(before)
    stop, closing = end, True
    starts = [found.end() for found in _SENTENCE_END.finditer(text, max(0, end - _EDGE), end)]
    for start in reversed(starts):
        sentence, stop = fold(text[start:stop]), start
        if closing and phrases.OFFER.match(sentence):
            own = source is not None and _offers_too(sentence, source)
        elif phrases.NOTE.match(sentence):
            own = source is not None and _says_too(sentence, source)
        elif closing and _is_talk(sentence, source):
            own = False
        else:
            closing = closing and bool(phrases.PLEASANTRY.match(sentence))
            continue
        if own or _is_spoken(text[start:end]):
            closing = False
        else:
            end, closing = start, True
    return end


def is_refusal(text: str, source: str | None = None) -> bool:
    """Whether `text` declines the task, or asks for the text that it was meant to work on."""
    for start, stop in _clauses(text):
        clause = fold(text[start:stop])
        if phrases.REFUSAL.match(clause) or (phrases.BARE_REFUSAL.match(clause) and _ends_there(text[stop:])):
            if not source or not phrases.SOURCE_DECLINES.search(fold(source[:300])):
                return True
            return _shared(source, text) < 0.25
        if not phrases.BEFORE_REFUSAL.match(clause):
            break
    if not source or len(text) > _EDGE or text[:1] in "\"'“‘" or '"' in text:
        return False
    # In no known wording: a short reply that declines, names the task and owes nothing to the source.
    reply, known = fold(text), fold(source)
    named = any(word not in known for word in phrases.DECLINED.findall(reply))
    return named and bool(phrases.DECLINES.search(reply)) and _shared(text, source) < 0.25


def _ends_there(rest: str) -> bool:
    rest = fold(rest[:_EDGE])
    return not rest or bool(phrases.OFFER.match(rest) or phrases.AFTER_REFUSAL.search(rest))


def has_preamble(text: str) -> bool:
    return preamble_end(text.lstrip()) > 0


def has_sign_off(text: str) -> bool:
    text = text.strip()
    return sign_off_start(text) < len(text)
