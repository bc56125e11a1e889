import random

from evenhand.curation.editions import other_editions, sketch

WORDS = [f"w{number}" for number in range(3000)]


def story(seed, size=3000):
    return " ".join(random.Random(seed).choices(WORDS, k=size))


def editions(documents, prefer=()):
    return other_editions({name: sketch(text.split("\n")) for name, text in documents.items()}, prefer)


BOOK = story(0)
SHELF = {
    "plain": BOOK,
    "scanned": BOOK.upper().replace(" W1", ",\nW1").replace("W25", "VV25"),
    "with preface": f"{story(1, 300)} {BOOK}",
    "another": story(2),
}


def test_the_fullest_edition_is_kept_in_any_order():
    expected = {"plain": "with preface", "scanned": "with preface"}
    assert editions(SHELF) == editions(dict(reversed(SHELF.items()))) == expected


def test_a_preferred_edition_wins():
    assert editions(SHELF, prefer=["plain", "gone"]) == {"scanned": "plain", "with preface": "plain"}


def test_the_name_settles_a_tie():
    assert editions({"b": BOOK, "a": BOOK}) == {"b": "a"}


def test_a_collection_is_never_dropped_for_one_of_its_stories():
    shelf = {"story": BOOK, "collection": f"{story(1)} {BOOK} {story(2)}"}
    assert editions(shelf) == {"story": "collection"}
    assert editions(shelf, prefer=["story"]) == {}


def test_speeches_that_share_a_formula_stay():
    shelf = {f"speech {seed}": f"{story(0, 200)} {story(seed, 200)}" for seed in range(1, 200)}
    assert editions({**shelf, "z": shelf["speech 99"]}) == {"z": "speech 99"}


def test_empty_and_tiny_documents_stay():
    assert editions({"a": "", "b": "", "c": "Chapter one of the book", "d": "Chapter one of the book"}) == {}
