import math
import random

import pytest
from scipy import stats

from evenhand.audit.dictionary import read_dictionary, read_scores, split_words
from evenhand.audit.keywords import keywords
from evenhand.audit.linguistics import correlate, describe, profile, sample
from evenhand.audit.terms import terms
from evenhand.schemas.errors import InputError
from evenhand.schemas.inspection import Labelled

# Made up, in the layout of LIWC's files.
DIC = """%
1\tpets (Pets)
\t2\tcalm
3\tvague
%
cat*\t1
catalogue\t3
purr\t1\t2
kind of\t3
kind\t<of>3/2
like\t(1 2)1/3
(i) like*\t2
dog 1 2
"""


def test_measures_are_shares_of_words():
    found = profile(["I paid 3.50 yesterday, because the bus was late. Mr. Hale didn’t!"])
    one = pytest.approx(100 / 12)
    assert (found["word_count"], found["words_per_sentence"], found["time"]) == (
        [12],
        [6],
        [pytest.approx(200 / 12)],
    )
    for measure in ("personal_pronouns", "numbers", "commas", "causation", "articles", "negations"):
        assert found[measure] == [one]


def test_english_lists_are_not_applied_to_other_languages():
    assert "articles" not in profile(["Il a un chat."], "fr")


def test_correlations_agree_with_scipy_and_leave_out_constants():
    first = {"up": [1, 2, 3, 2], "down": [9, 7, 8, 9], "weak": [1, 5, 2, 4], "flat": [1] * 4}
    second = {"up": [3, 5, 4], "down": [2, 8, 1], "weak": [2, 5, 3], "flat": [1] * 3}
    contrast = correlate(first, second, ("human", "ai"))
    assert [one.measure for one in contrast.correlations] == ["up", "down", "weak"]
    assert contrast.favours == {"human": ["down"], "ai": ["up"]}
    for one in contrast.correlations:
        r, p = stats.pointbiserialr([0] * 4 + [1] * 3, first[one.measure] + second[one.measure])
        assert (one.r, one.p) == (pytest.approx(r, abs=1e-4), pytest.approx(p, rel=0.01))


def test_keywords_follow_the_formula():
    found = keywords(
        {"human": ["The cat, the cat and a dog."], "a": ["Dog delve delve"], "b": ["delve tapestry"]}, top=1
    )
    listed = {name: [(k.term, k.exclusive, k.ai_only) for k in words] for name, words in found.items()}
    assert listed == {
        "human": [("cat", True, False), ("dog", False, False)],
        "a": [("delve", False, True), ("dog", False, False)],
        "b": [("tapestry", True, True), ("delve", False, True)],
    }
    assert found["a"][0].weight == pytest.approx(math.sqrt(2 / 3) * math.log(1 + (8 / 3) / 3), abs=1e-4)


def test_the_top_hundredth_is_listed():
    found = keywords({"human": [" ".join(f"term{number}" for number in range(300))], "ai": []})
    assert [len(words) for words in found.values()] == [3, 0]


def test_terms_are_spacys_in_the_given_language():
    assert terms(["Don't", "U.S.", "(well-known)", "!" * 100_000]) == [[], ["u.s."], ["known"], []]
    assert terms(["l'homme", "chat,"], "xx-none")[1] == ["chat"]
    assert terms(["der", "Hund"], "de") == [[], ["hund"]]


def test_a_dic_file(tmp_path):
    path = tmp_path / "mine.dic"
    path.write_bytes(("\ufeff" + DIC).replace("\n", "\r\n").encode())
    dictionary = read_dictionary(path)
    assert dictionary.categories == ["pets", "calm", "vague"]
    assert dictionary.count(split_words("Cats purr, dog")) == {"pets": 3, "calm": 2}
    assert dictionary.count(split_words("catalogue, kind of like")) == {"vague": 4}
    assert dictionary.count(["kind"]) == {"calm": 1}


@pytest.mark.parametrize(
    ("content", "problem"),
    [("cat\t1", "is not a LIWC dictionary"), (DIC + "owl\t9", "category 9"), ("%\n%\n", "no entries")],
)
def test_a_bad_dic_file(tmp_path, content, problem):
    (tmp_path / "mine.dic").write_text(content)
    with pytest.raises(InputError, match=f"mine.dic: .*{problem}"):
        read_dictionary(tmp_path / "mine.dic")


@pytest.mark.parametrize("names", [("Second  text.", "First text."), ("b.txt", "a.txt")])
def test_liwc_output_is_joined_by_text_or_id(tmp_path, names):
    path = tmp_path / "liwc.csv"
    path.write_text("Source,Segment,WC,Tone\n{},1,2,80.5\n{},1,2,\n".format(*names))
    rows = [Labelled("a", "First text.", True, ""), Labelled("b", "Second text.", False, "ai")]
    assert read_scores(path, rows) == {"WC": [2, 2], "Tone": pytest.approx([math.nan, 80.5], nan_ok=True)}
    with pytest.raises(InputError, match="no scores for 1 rows, such as c"):
        read_scores(path, [*rows, Labelled("c", "Third.", True, "")])


def claims():
    rows = []
    for number in range(12):
        key, desk = f"p{number}", "North" if number < 7 else "South"
        claim = f"The town sold {number} boats." if desk == "North" else f"Did the town sell {number} boats?"
        rows.append(Labelled(f"h{number}", claim, True, "", passage=key, publisher=desk))
        rows.append(Labelled(f"a{number}", f"We sold {number} boats.", False, "luna", passage=key))
        if number % 2:
            rows.append(Labelled(f"b{number}", f"They sold {number} boats.", False, "sol", passage=key))
    return rows


def test_classes_generators_and_publishers_are_compared():
    found = describe(claims(), "en")
    assert "first_person_plural" in found.classes["luna"].favours["luna"]
    [generators] = found.generators
    assert (generators.classes, generators.texts) == (("luna", "sol"), (6, 6))
    assert "third_person_plural" in generators.favours["sol"]
    assert (found.publisher.classes, found.publisher.texts) == (("other publishers", "North"), (5, 7))
    assert "question_marks" in describe(claims(), "en", publisher="South").publisher.favours["South"]
    assert list(found.keywords) == ["human", "luna", "sol"]
    assert "liwc" not in found.model_dump_json().lower()


def test_an_unknown_generator_or_publisher_is_named():
    with pytest.raises(InputError, match='no generator "mars"; the data has luna, sol'):
        describe(claims(), "en", between=("luna", "mars"))
    with pytest.raises(InputError, match='no publisher "West"; the data has North, South'):
        describe(claims(), "en", publisher="West")


def test_a_sample_keeps_partners_and_ignores_order():
    rows = [row for row in claims() if row.subset != "sol"]
    chosen = sample(rows, 4)
    assert (len(chosen), len({row.passage for row in chosen})) == (8, 4)
    assert sample(random.Random(0).sample(rows, len(rows)), 4) == chosen


@pytest.mark.parametrize(
    "table",
    [
        'id,wc,Tone,Remarks\na,"1,200",80.5,fine\nb,7,NA,\n',
        "id;WC;Tone\na;1.200;80,5\nb;7;\n",
        "id;WC;Tone\na;1 200;80,5\nb;7;\n",
    ],
)
def test_liwc_output_has_the_same_numbers_after_a_spreadsheet(tmp_path, table):
    path, rows = tmp_path / "liwc.csv", [Labelled(name, "", True, "") for name in "ab"]
    path.write_text(table)
    assert list(read_scores(path, rows).values()) == [[1200, 7], pytest.approx([80.5, math.nan], nan_ok=True)]
    path.write_text(table.replace("7", "about 7"))
    with pytest.raises(InputError, match='is "about 7"'):
        read_scores(path, rows)
