"""Where the authors change, over many passages."""

from collections import Counter

from evenhand.curation.sentences import sentences, to_prose
from evenhand.curation.similarity import is_copy
from evenhand.generators.tasks import TASKS
from evenhand.generators.tasks.prompted import entities, keywords
from evenhand.generators.tasks.task import Job
from evenhand.schemas.balance import Balance
from evenhand.schemas.ids import content_id
from evenhand.schemas.records import Passage
from tests.standin import made_up_passages, rewrite


def job(text, sample=0):
    return Job(Passage(content_id(text), *to_prose(text), "", "", "", "", "en"), sample, 0)


def pair(task, job, response):
    return TASKS[task].pair(
        job, to_prose(response), Balance(), lambda _, ai: not is_copy(job.passage.text, ai)
    )


def test_the_boundary_falls_evenly_over_the_delivered_text():
    places = Counter()
    for text, response in zip(made_up_passages(300), made_up_passages(300, seed=1), strict=True):
        found = pair("boundary", job(text), response)
        human, ai = (part.count(".") for part in found.ai.text.partition(response[:20])[::2])
        places.update({"first": human == 1, "last": ai == 1, "early": human < ai, "late": human > ai})
    assert 30 <= places["first"] <= 65 and 30 <= places["last"] <= 65
    assert abs(places["early"] - places["late"]) <= 35


def test_any_sentence_is_as_likely_to_be_replaced():
    places = Counter()
    for text in made_up_passages(300):
        found = pair("mixed", job(text), rewrite(text))
        own = sentences(to_prose(found.ai.text))
        places.update(place for place, sentence in enumerate(own) if sentence not in text)
    assert all(65 <= places[place] <= 120 for place in range(8))


def test_what_a_model_repeats_of_the_passage_is_never_marked_as_its_own():
    for text, new in zip(made_up_passages(20), made_up_passages(20, seed=1), strict=True):
        own, written = sentences(to_prose(text)), sentences(to_prose(new))
        echo = " ".join([TASKS["boundary"].brief(job(text)).shown, written[0], own[0], *written[1:]])
        found = pair("boundary", job(text), echo)
        assert found.ai.text[found.columns["boundary"] :] in new
        rest, kept = TASKS["continue"].sides(job(text), to_prose(f"{own[0]} {own[1]} {new}"))
        assert new.endswith(kept.text) and len(kept.ends) >= 7 and sentences(rest) == own[2:]


def test_a_cut_inside_a_speech_keeps_exact_offsets():
    text, new = made_up_passages(1, sentences=9)[0], made_up_passages(1, seed=1, sentences=12)[0]
    quoted = [pair("boundary", job(text, sample), f'"{new}"') for sample in range(12)]
    for found in quoted:
        ending = found.ai.text[found.columns["boundary"] :]
        assert ending[0] == ending[-1] == '"' and new.startswith(ending[1:-1])
        assert found.columns["spans"] == [[found.columns["boundary"], len(found.ai.text)]]


def test_passages_too_short_for_a_task_are_not_asked_about():
    one, two = job("It rained all day."), job("It rained all day. We stayed in.")
    assert [TASKS[task].brief(one) for task in ("continue", "mixed")] == [None, None]
    assert TASKS["boundary"].brief(two) is None and TASKS["continue"].brief(two)


def test_keywords_and_entities():
    passage = job(
        "Then Ada Low sold the lighthouse to a merchant. It stood in North Wales, by a cove."
    ).passage
    assert entities(passage) == "Ada Low, North Wales"
    assert {"lighthouse", "merchant"} <= set(keywords(passage).split(", "))
