"""Every text here is made up."""

from itertools import accumulate, combinations
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.audit.lengths import compare_lengths
from evenhand.curation.cut import Span, cut_pair, cut_together
from evenhand.curation.edges import LOWER_START, NOT_CLOSED, edge_kind, gap
from evenhand.curation.sentences import length
from evenhand.schemas.balance import Balance
from evenhand.schemas.records import Prose

BALANCE = Balance()


def prose(*sentences, between=" "):
    ends = accumulate(len(sentence) + len(between) for sentence in sentences)
    return Prose(between.join(sentences), tuple(end - len(between) for end in ends))


def sentence(topic, size):
    """A sentence of exactly `size` characters, about one word."""
    return (topic.capitalize() + " so" * size)[: size - 2] + "o."


def story(sizes):
    return prose(*(sentence(f"w{number:03}", max(8, round(size))) for number, size in enumerate(sizes)))


def texts(spans):
    return [span.text for span in spans]


def test_texts_of_one_length_stay_whole():
    human, ai = prose("The cat slept.", "Rain fell."), prose("A cat dozed.", "It was damp.")
    assert cut_pair(human, ai, BALANCE) == (Span(human.text, 0, 25), Span(ai.text, 0, 25))


def test_the_longer_text_loses_its_end():
    human, ai = story([40, 50]), story([45, 45, 60])
    assert texts(cut_pair(human, ai, BALANCE)) == [human.text, ai.text[:91]]
    assert texts(cut_pair(ai, human, BALANCE)) == [ai.text[:91], human.text]


def test_of_runs_that_fit_equally_the_one_with_the_same_content_is_taken():
    human = prose(sentence("start", 20), sentence("garden", 50), sentence("window", 50))
    others = [sentence(topic, 50) for topic in ("horse", "river", "garden", "window", "cloud")]
    kept, written = cut_pair(human, prose(sentence("start", 200), *others), BALANCE)
    assert kept.text == written.text == human.text[21:]
    assert (kept.start, written.start) == (21, 303)


def test_content_is_followed_in_chinese():
    human = prose("早。", "花园里开满玫瑰。", between="")
    ai = prose("很久" * 9 + "。", "马儿跑过了草地。", "玫瑰开满了花园。", "云朵飘过了天空。", between="")
    assert texts(cut_pair(human, ai, BALANCE)) == ["花园里开满玫瑰。", "玫瑰开满了花园。"]


def test_both_keep_their_first_sentence_or_neither_does():
    assert cut_pair(story([100]), story([30, 100]), BALANCE) is None


def test_a_cut_keeps_enough_of_the_shorter_text():
    human, ai = story([50, 49]), story([50, 200])
    assert cut_pair(human, ai, BALANCE) is None
    assert texts(cut_pair(human, ai, Balance(keep=0.5))) == [human.text[:50]] * 2


def test_a_broken_off_sentence_is_left_out():
    human = prose("The cat slept all day long.", "Then it")
    ai = prose("The cat dozed for the day.", "It woke.")
    assert texts(cut_pair(human, ai, BALANCE)) == [
        "The cat slept all day long.",
        "The cat dozed for the day.",
    ]


def test_texts_without_capitals_or_full_stops_are_cut_alike():
    human, ai = prose("the cat slept", "rain fell"), prose("a cat dozed", "it was damp", "nobody came")
    assert [edge_kind(text) for text in texts(cut_pair(human, ai, BALANCE))] == [NOT_CLOSED + LOWER_START] * 2


def test_unlike_edges_make_no_pair():
    assert cut_pair(prose("the cat slept"), prose("A cat dozed."), Balance(tolerance=0.2)) is None


def test_an_interrupted_quotation_is_closed():
    ai = prose('"The cat dozed.', 'Nobody came to wake it up."')
    assert cut_pair(prose('"The cat slept."'), ai, Balance(tolerance=0.1))[1] == Span(
        '"The cat dozed."', 0, 15
    )


def test_words_can_be_the_unit():
    human, ai = prose("It is a cat."), prose("Felines generally resemble this.", "Yes.")
    assert cut_pair(human, ai, BALANCE) is None
    assert cut_pair(human, ai, Balance(unit="words"))[1].text == "Felines generally resemble this."


@pytest.mark.parametrize("turned", [False, True])
def test_a_refused_cut_gives_way_to_the_next(turned):
    human, ai = story([40] * 5), story([40] * 7)
    human, ai = (ai, human) if turned else (human, ai)
    first = texts(cut_pair(human, ai, BALANCE))
    second = texts(cut_pair(human, ai, BALANCE, lambda *offered: list(offered) != first))
    assert second != first
    assert cut_pair(human, ai, BALANCE, lambda *_: False) is None


def test_an_empty_text_makes_no_pair():
    assert cut_pair(prose(), story([40]), BALANCE) is None
    assert cut_together([story([40]), prose()], BALANCE) is None


def passages(count):
    random = Random(0)
    for _ in range(count):
        shares = [random.uniform(1, 6) for _ in range(9)]
        size = random.gauss(574, 30)
        yield [share * size / sum(shares) for share in shares]


@pytest.mark.parametrize("ratio", [0.7, 0.9, 1.1, 1.3])
def test_gaps_have_no_sign_when_every_response_is_longer_or_shorter(ratio):
    cuts = [cut_pair(story(sizes), story(s * ratio for s in sizes), BALANCE) for sizes in passages(600)]
    human, ai = zip(*([len(span.text) for span in cut] for cut in cuts if cut), strict=True)
    assert len(human) >= 0.9 * len(cuts)
    assert abs(compare_lengths(human, ai).auc - 0.5) < 0.01


def test_several_texts_are_cut_with_no_sign():
    ratios = (1, 0.75, 1.1, 1.3)
    sets = [[story(s * ratio for s in sizes) for ratio in ratios] for sizes in passages(300)]
    cuts = [cut for whole in sets if (cut := cut_together(whole, BALANCE))]
    assert len(cuts) >= 0.8 * len(sets)
    for a, b in combinations(range(len(ratios)), 2):
        lengths = [[len(cut[index].text) for cut in cuts] for index in (a, b)]
        assert abs(compare_lengths(*lengths).auc - 0.5) < 0.02


def test_texts_of_thousands_of_sentences_lose_little():
    random = Random(0)
    sizes = [random.randint(20, 120) for _ in range(5000)]
    human = story(sizes)
    offered = []
    kept, written = cut_pair(human, story(size * 1.3 for size in sizes), BALANCE)
    assert len(kept.text) > 0.99 * len(human.text)
    assert gap(len(kept.text), len(written.text)) < 0.001
    assert cut_pair(human, human, BALANCE, lambda *_: bool(offered.append(1))) is None
    assert len(offered) < 50


words = st.lists(st.sampled_from(["cat", "garden", "window", "a", "slept", "river"]), min_size=1, max_size=9)
shapes = st.sampled_from(["So {}.", "So {}.", "So {}?", '"So {}."', '"So {}.', 'So {}."', "so {}.", "So {}"])
sentences = st.builds(lambda shape, words: shape.format(" ".join(words)), shapes, words)
proses = st.lists(sentences, min_size=1, max_size=12).map(lambda found: prose(*found))
balances = st.builds(
    Balance,
    unit=st.sampled_from(["characters", "words"]),
    tolerance=st.sampled_from([0.02, 0.05, 0.3]),
    keep=st.sampled_from([0.2, 0.6, 1]),
)


def check(spans, wholes, balance):
    sizes = [length(span.text, balance.unit) for span in spans]
    assert gap(min(sizes), max(sizes)) <= balance.tolerance
    assert min(sizes) >= balance.keep * min(length(whole.text, balance.unit) for whole in wholes)
    assert len({span.start == 0 for span in spans}) == 1
    (kind,) = {edge_kind(span.text) for span in spans}
    for flaw in (1, 2, 4):
        assert not kind & flaw or any(edge_kind(whole.text) & flaw for whole in wholes)
    for span, whole in zip(spans, wholes, strict=True):
        assert span.end in whole.ends
        assert span.start - 1 in (-1, *whole.ends)
        assert span.text.strip('"') == whole.text[span.start : span.end].strip('"')


@settings(max_examples=200)
@given(proses, proses, balances)
def test_any_cut_keeps_the_rules(human, ai, balance):
    if spans := cut_pair(human, ai, balance):
        check(spans, [human, ai], balance)


@settings(max_examples=100)
@given(st.lists(proses, min_size=2, max_size=4), balances)
def test_any_common_cut_keeps_the_rules(wholes, balance):
    if spans := cut_together(wholes, balance):
        check(spans, wholes, balance)


@settings(max_examples=200)
@given(*[st.lists(st.integers(8, 150), min_size=1, max_size=10)] * 2)
def test_a_cut_is_found_whenever_one_exists(human_sizes, ai_sizes):
    human, ai = story(human_sizes), story(ai_sizes)
    least = BALANCE.keep * min(len(human.text), len(ai.text))

    def runs(whole):
        edges = combinations((-1, *whole.ends), 2)
        return [(start < 0, end - start - 1) for start, end in edges if end - start - 1 >= least]

    exists = any(a[0] == b[0] and gap(a[1], b[1]) <= 0.05 for a in runs(human) for b in runs(ai))
    assert (cut_pair(human, ai, BALANCE) is not None) == exists
