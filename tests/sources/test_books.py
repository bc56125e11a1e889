"""All of these books are made up."""

import io
import textwrap
import zipfile

import pytest

from evenhand.schemas.errors import InputError

ONE = (
    "The ferry left at six, and the clerk who had meant to be on it stood on the quay with his bag, "
    "watching the smoke thin out over the water and wondering what he would tell his aunt."
)
TWO = (
    "She heard him out in silence, poured the tea, and remarked that his father had once missed a "
    "whole summer in the same way, though with a good deal more style and a much better excuse."
)
STORY = [["“Stop!”", ONE, "Chapter 2 was the part that he never told."], [TWO, "No."]]
LICENCE = (
    "You may give copies to anyone, so long as you keep to the terms that are set out below in full.\n\n" * 9
)
HEADER = "The Project Gutenberg EBook of The Ferry, by Nobody\n\n" + LICENCE + "Title: The Ferry\n\n"
START = "*** START OF THIS PROJECT GUTENBERG EBOOK THE FERRY ***\n\n"
END = "*** END OF THIS PROJECT GUTENBERG EBOOK THE FERRY ***\n\n" + LICENCE
SMALL_PRINT = (
    "***START**THE SMALL PRINT!**FOR PUBLIC DOMAIN ETEXTS**START***\n"
    + LICENCE
    + "*END*THE SMALL PRINT! FOR PUBLIC DOMAIN ETEXTS*Ver.04.29.93*END*\n\n"
)


def body(first="CHAPTER I.", second="CHAPTER II."):
    one, two = ("\n\n".join(textwrap.fill(text, 70) for text in chapter) for chapter in STORY)
    return f"\n\n{first}\n\n{one}\n\n\n\n{second}\n\n{two}\n\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (HEADER + START, END),
        (
            HEADER + "***START OF THE PROJECT GUTENBERG EBOOK THE\nFERRY, A TALE***\n",
            END.replace("*** ", "***"),
        ),
        (
            HEADER + "*** START OF THE PROJECT GUTENBERG EBOOK 7 ***\n",
            "End of Project Gutenberg's The Ferry\n\n" + END,
        ),
        (HEADER + SMALL_PRINT, "End of the Project\nGutenberg Etext of The Ferry\n"),
        (HEADER + SMALL_PRINT, "*The Project Gutenberg Etext of The Ferry*\n"),
        ("The Project Gutenberg Etext of The Ferry\n\nTitle: The Ferry\n\n", SMALL_PRINT),
        (HEADER + START, SMALL_PRINT),
        (HEADER + START, "End Project Gutenberg Etext The Ferry\n\n" + LICENCE),
        (HEADER + START, "End of this Etext of The Ferry.\n\n" + LICENCE),
        (HEADER + START, "Updated editions will replace the previous one.\n\n" + LICENCE),
        (START + "Text file produced by A. Volunteer.\n\nThis etext was typed in by another.\n\n", END),
        (HEADER + SMALL_PRINT, "Ende dieses Projekt Gutenberg Etextes\n\n" + LICENCE),
        ("", "End of this Project Gutenberg etext.\n\n" + LICENCE),
        (START + "Produced by A. Volunteer and the Online\nDistributed Proofreading Team.\n\n", END),
        (START + "[Transcriber's Note: the spelling [sic] is kept.\n\nSo is much else.]\n\n", END),
        (START + f"Transcriber’s note:\n\n{ONE}\n\nErrors were corrected.\n\n", END),
        (START, f"THE END\n\nTRANSCRIBER'S NOTES\n\n{ONE[:60]}.\n\nHe became she.\n\n" + END),
        (START, "FOOTNOTES:\n\n[1] A kind of boat.\n\nIt has a flat bottom.\n\n" + END),
        (START + "THE FERRY\n\nby Nobody\n\nCopyright, 1901.\n\nTo my aunt, with thanks.\n\n", END),
        (START + "CONTENTS\n\nI. He misses it  1\n\nII. He explains  9\n\n", END),
        (START, "TABLE DES MATIÈRES\n\nLe bac . . . . 1\nLa tante . . . . 9\n\nFIN\n\n" + END),
        (START + "[Illustration: The quay.\n\nFrom a drawing.]\n\n", END),
    ],
)
def test_gutenberg_wrappings_go_and_the_story_stays(chapters, before, after):
    assert chapters(before + body() + after) == STORY


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Chapter One", "Chapter Twenty-Two: What she said"),
        ("I.", "II."),
        ("1\n\nThe Quay", "2\n\nSave Him!\n"),
        ("CHAPTER I.\nTHE QUAY.", "CHAPTER THE LAST\n\n“WHO?”"),
        ("THE QUAY", "The Aunt and the Tea"),
        ("CHAPITRE PREMIER", "DEUXIÈME PARTIE"),
        ("Erstes Kapitel.", "2. Kapitel"),
        ("第一章 渡口", "第二回　姑母倒茶"),
        ("CHAPTER I\n\nIn which he is late.", "CHAPTER II\n\nWherein tea is poured."),
        ("Prologue", "* * * * *"),
    ],
)
def test_headings_part_chapters(chapters, first, second):
    assert chapters(START + body(first, second) + END) == STORY


def test_contents_in_whole_sentences_go_twice(chapters):
    titles = "CHAPTER I.\n\nIn which he is late.\n\n", "CHAPTER II.\n\nIn which he is forgiven.\n\n"
    assert chapters(START + "CONTENTS\n\n" + "".join(titles) + body(*titles) + END) == STORY


def test_a_story_may_speak_of_gutenberg_and_of_producing(chapters):
    story = [
        "Produced by fear, the cry woke her.",
        "It was the end of the small print shop, said Gutenberg.",
        ONE,
    ]
    assert chapters("\n\n".join(story)) == [story]
    assert chapters(START + "CHAPTER I\n\n" + "\n\n".join(story) + "\n\n" + END) == [story]


def test_title_lines_and_footnote_marks(read):
    text = (
        HEADER
        + START
        + body().replace("six,", "six,[1]").replace("“Stop!”", "“Stop!”\n\n[Illustration]")
        + END
    )
    [book] = read("b.txt", text.replace("\n", "\r\n"))
    section = book.sections[0]
    line = section.line + section.text[: section.text.index("The ferry left at six, and")].count("\n")
    assert text.split("\n")[line - 1].startswith("The ferry left")
    assert (book.name, book.fields) == ("b.txt", {"title": "The Ferry"})


@pytest.mark.parametrize(
    "layout",
    [
        lambda texts: "\n".join(texts),
        lambda texts: "\n\n".join(texts),
        lambda texts: "\n".join(textwrap.fill(text, 60, initial_indent="    ") for text in texts),
        lambda texts: "\n".join("\t" + textwrap.fill(text, 60) for text in texts),
        lambda texts: "\n\n\n".join(textwrap.fill(text, 60).replace("\n", "\n\n") for text in texts),
    ],
)
def test_paragraphs_are_found_in_any_layout(chapters, layout):
    texts = [ONE, "“Well?”", TWO, ONE, TWO]
    assert chapters(layout(texts)) == [texts]


def test_chinese_stories_survive_the_notes_between_them(chapters):
    one, two = "渡船六點就開了，他提著包站在碼頭上。", "姑母听完，倒了茶，什麼也沒有說。"
    text = f"渡口\n\n{one}\n\n注釋\n\n碼頭︰停船的地方。\n\n姑母\n\n{two}\n\n{END}"
    assert chapters(text) == [[one], [two]]


PAGE = f"""<html><head><title>The Ferry</title><style>p {{}}</style></head><body>
<header><p>A site about boats.</p></header><div>Share this</div>
<nav><p>Go to the home page.</p></nav><h2>The Quay</h2>
<p>&ldquo;Stop!&rdquo;<sup><a href="#n1">1</a></sup></p><figure><figcaption>The quay.</figcaption></figure>
<p>{ONE.replace("clerk", "<i>cl</i>erk<span class='pagenum'>[Pg 2]</span>")}</p>
<ul><li><p>A bag.</p></li></ul>
<pre>x = 1.</pre><table><tr><td>Six.</td></tr></table><script>alert(1)</script>
<div>Chapter 2 was the part<br>that he never told.</div><p class="big">CHAPTER II</p><p>{TWO}<p>No.
<p><a href="next.html">Read the next one.</a></p><div class="footnote"><p>A shout.</p></div></body></html>"""


def epub(page, **extra):
    files = {
        "META-INF/container.xml": '<container xmlns="urn:c"><rootfile full-path="o/p.opf"/></container>',
        "o/p.opf": """<package xmlns="urn:o"><metadata><title>Boats</title></metadata><manifest>
            <item id="b" href="b.xhtml"/><item id="a" href="a%20a.xhtml"/>
            <item id="n" href="b.xhtml" properties="nav"/>
            </manifest>
            <spine><itemref idref="n"/><itemref idref="a"/><itemref idref="b"/></spine></package>""",
        "o/b.xhtml": "<html><head><title/></head><body><p>The last page.</p></body></html>",
        "o/a a.xhtml": page,
    }
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (files | extra).items():
            archive.writestr(name, content)
    return stream.getvalue()


def test_html_keeps_running_text_alone(chapters):
    assert chapters(PAGE, "a.html") == STORY


def test_gutenberg_markers_are_found_in_html(chapters):
    page = PAGE.replace("<body>", f"<body><p>{TWO}</p><pre>{HEADER}{START}</pre>")
    assert chapters(page.replace("</body>", f"<div>{END}</div><p>{ONE}</p>"), "a.htm") == STORY
    assert chapters(f"<pre>{HEADER}{START}{body()}{END}</pre>", "a.htm") == STORY


def test_epub_follows_the_spine(chapters, read):
    assert chapters(epub(PAGE), "a.epub") == [*STORY, ["The last page."]]
    locked = epub(PAGE, **{"META-INF/encryption.xml": '<e><CipherReference URI="o/b.xhtml"/></e>'})
    with pytest.raises(InputError, match="is locked by DRM"):
        read("a.epub", locked)


def test_markdown_keeps_running_text_alone(chapters, read):
    text = (
        f"---\ntitle: The Ferry\n---\n# The Quay\n\n“Stop!”[^1]\n\n![The quay.](q.png)\n\n"
        f"{ONE.replace('clerk', '[**clerk**](http://example.org)')}\n\n- A bag.\n\n```\nx = 1.\n```\n\n"
        f"| a | b |\n|---|---|\n| Six. | Two. |\n\nChapter 2 was the part\nthat he never told.\n\n"
        f"Tea\n---\n\n> {TWO}\n\nNo.\n\n[^1]: A shout.\n"
    )
    assert chapters(text, "a.md") == STORY
    [book] = read("a.md", text)
    assert (book.fields, book.sections[0].line) == ({"title": "The Ferry"}, 6)


def test_a_few_chinese_characters_do_not_make_a_heading(chapters):
    assert chapters("CHAPTER I.\n\nThe sign said 渡口 in red.\n\nNo.") == [
        ["The sign said 渡口 in red.", "No."]
    ]


@pytest.mark.parametrize("text", ["阿Q站在碼頭上。", "وصل القارب إلى BBC في الصباح."])
def test_a_latin_capital_in_another_script_does_not_make_a_heading(chapters, text):
    assert chapters(f"第一章\n\n{text}\n\n{text}\n") == [[text, text]]
