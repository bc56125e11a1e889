import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.curation.normalise import normalise
from tests.messy_text import MESSY

FOLDED = [
    ("one\r\ntwo\n\n\tthree\u00a0 four ", "one two three four"),
    ("a well-\nknown man", "a well-known man"),
    ("“It’s ‘odd’,” he said.", "\"It's 'odd',\" he said."),
    ("``Go,'' he said.", '"Go," he said.'),
    ("« Bonjour\u202f! » dit-il. « Oui ».", '"Bonjour!" dit-il. "Oui".'),
    ("»Ja,« sagte er. „Nein“, sagte sie.", '"Ja," sagte er. "Nein", sagte sie.'),
    ("他說：「你好,\n朋友。」 她笑了。", '他說："你好，朋友。"她笑了。'),
    ('Say " cheese ". Then " go " now.', 'Say "cheese". Then "go" now.'),
    ('the ""needs"" of it', 'the "needs" of it'),
    ("yes--no -- yes - no – yes — no", "yes—no—yes—no—yes—no"),
    ("مرحبا ، كيف حالك ؟", "مرحبا، كيف حالك؟"),
    ("from 1914–18", "from 1914-18"),
    ("Well… so . . . then....and", "Well... so... then... and"),
    ("word , word ( aside ) costs $ 5 , or 3 % !", "word, word (aside) costs $5, or 3%!"),
    ("I do n't think it 's so , I ’ m sure", "I don't think it's so, I'm sure"),
    ("It ended.Then rain,snow and hail.", "It ended. Then rain, snow and hail."),
    ("_So_ **very *much*** `so`, ~~no~~ [here](https://example.org/a_(b)).", "So very much so, no here."),
    ('One.<br /><br />Two <a href="x">link</a><i>s</i>.', "One. Two links."),
    ("Tom &amp;amp; Jerry&#39;s &lt;b&gt;cat&lt;/b&gt;", "Tom & Jerry's cat"),
    ("cafÃ© donâ€™t â€œgoâ€ voilÃ\u00a0 it\x92s", "café don't \"go\" voilà it's"),
    ("\ufeffze\u200bro\x00 hy\u00adphen\ud800 a\u200db\U000e0041", "zero hyphen ab"),
    ("cafe\u0301 ﬁn", "café fin"),
    ("It ended. * * * Then it began.", "It ended. Then it began."),
]
UNTOUCHED = [
    "2*3*4 and 2 * 3 * 4",
    "a<b and c>d",
    "snake_case_name, f*** and sh*t",
    "می\u200cخواهم",
    "👩\u200d👩\u200d👧 ❤\ufe0f 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
    "x² ½ Ａ Straße ÉCOLE NÃO",
    "AT&T and R&D; see ?a=1&copy=2",
    "Jane.Doe@example.com and example.org/index.Html",
    "use --force on .NET at .5 or -3, 5 - 2 and a - b",
    "pre- and post-war, Ein- und Ausgang",
    "1,000 at 10:30, f(x,y) :)",
    "the dogs' bowl, 'tis 6' 2\" long",
]


@pytest.mark.parametrize(("raw", "normal"), FOLDED, ids=range(len(FOLDED)))
def test_formatting_is_folded(raw, normal):
    assert normalise(raw) == normal


@pytest.mark.parametrize("text", UNTOUCHED)
def test_what_only_looks_like_formatting_stays(text):
    assert normalise(text) == text


def test_endlessly_nested_markup_loses_its_marks_and_keeps_its_words():
    assert normalise("*_" * 5000 + "deep" + "_*" * 5000) == "deep"


def test_a_capital_before_a_quotation_mark_is_not_mojibake():
    assert normalise("“CAFÉ” »weiß« Brontë…”") == '"CAFÉ" "weiß" Brontë..."'


@settings(max_examples=400)
@given(MESSY | st.text(st.characters(exclude_categories=())))
def test_idempotent_and_storable(raw):
    text = normalise(raw)
    assert normalise(text) == text
    assert text.encode().decode() == " ".join(text.split())


WORDS = st.sampled_from(["The", "naïve", "ÉCOLE", "Straße", "привет", "λόγος", "سلام", "42", "cat"])
GAPS = st.sampled_from(
    [" ", "\n", " , ", ". ", " -- ", "… ", " “", "” ", " *", "* ", "<br>", "&nbsp;", " « "]
)


@settings(max_examples=200)
@given(st.lists(st.tuples(WORDS, GAPS)))
def test_wording_is_kept(parts):
    text = normalise("".join(word + gap for word, gap in parts))
    assert re.findall(r"\w+", text) == [word for word, _ in parts]
