"""report.html in a real browser, on made-up texts."""

import re
from dataclasses import replace
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import evenhand
from evenhand.audit.report.page import render
from evenhand.audit.report.sample import sample_pairs
from evenhand.flows.report import release_page
from evenhand.release.read import open_release
from evenhand.schemas.manifest import TopicEntry
from tests.browser import opened
from tests.project import RECORDED, build, command, made_up_pairs, rows_of, write_rows
from tests.standin import made_up_passages, rewrite

HOSTILE = """</script><script>alert(1)</script><img src=x onerror=alert(2)>"'{{ 7*7 }}"""
TAIL = "Nobody had expected the zeppelin to arrive so very early on that cold and windy morning in March."
NARROW = {"viewport": {"width": 340, "height": 700}}
OVERFLOWING = (
    "[...document.querySelectorAll('html, figure')].filter(e => e.scrollWidth > e.clientWidth + 1).length"
)


def text_of(path):
    return " ".join(re.sub(r"<[^>]*>", " ", Path(path).read_text("utf-8").partition("<body>")[2]).split())


def stays_text(page):
    assert (page.locator("script").count(), page.locator("img").count()) == (1, 0)
    assert HOSTILE in page.text_content("main")


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    rows = [
        {"text": text, "ai": f"{rewrite(text).replace(' the ', ' yon ')} {TAIL}", "other": rewrite(text, 1)}
        | {"book": f"{HOSTILE} {number}"}
        for number, text in enumerate(made_up_passages(120))
    ]
    generators = [RECORDED | {"model": HOSTILE}, RECORDED | {"name": "other", "column": "other"}]
    return Path(
        build(
            tmp_path_factory.mktemp("report"),
            rows,
            sources=[{"path": "*.jsonl", "document": "book", "license": HOSTILE, "domain": HOSTILE}],
            generators=generators,
            attribution=True,
            robustness={"attacks": ["homoglyph"]},
        )
    )


def test_a_release_has_a_report_that_searches_and_marks_the_cuts(release):
    rows = {row["id"]: row for row in rows_of(release)}
    assert "report.html" in open_release(release).record.files
    assert str(release.parents[2]) not in (release / "report.html").read_text("utf-8")
    with opened(release / "report.html") as page:
        assert page.locator("main h2").first.inner_text() == "Passed"
        stays_text(page)
        assert "yon" in page.locator(".terms .ai-only").all_inner_texts()
        shown = page.locator("article:visible")
        assert shown.count() == 5
        page.click("#more")
        assert shown.count() == 25
        page.fill("#search", "ZÉPPELIN mine")
        assert shown.count() == 5
        side = shown.first.locator("div.ai").first
        name = side.locator("small").inner_text().split()[-1]
        assert side.locator(".text span").text_content() == rows[name]["text"]
        assert side.locator("del").last.text_content().endswith(TAIL)
        page.fill("#search", name)
        assert shown.count() == 1
        page.fill("#search", "(no such.*")
        assert (shown.count(), page.inner_text("#found")[:4]) == (0, "0 of")
        assert "default-src 'none'" in page.get_attribute("meta[http-equiv]", "content")
        assert "unsafe" not in page.get_attribute("meta[http-equiv]", "content")


def test_histograms_hold_every_text_and_show_the_gap_closing(release):
    lengths = open_release(release).record.lengths["mine"]
    for when, each in lengths.histograms.items():
        counted = getattr(lengths, when)
        assert (sum(each.human), sum(each.ai)) == (counted.human.rows, counted.ai.rows)
    assert lengths.histograms["before"].auc > 0.9
    assert lengths.histograms["after"].auc == pytest.approx(0.5, abs=0.05)


def test_an_evaluation_has_its_tables_and_fits_a_phone(release, tmp_path):
    report = tmp_path / "new" / "detectors.html"
    result = evenhand.evaluate(release, detector="naive-bayes", out=tmp_path, report=report)
    auroc, text = result.detection[0].metrics.auroc, text_of(report)
    assert "naive-bayes {:.3f} {:.3f} to {:.3f}".format(auroc.value, *auroc.interval) in text
    for title in ("Across generators", "Deception by two generators", "Under attack", "Attribution"):
        assert title in text
    with opened(report, **NARROW) as page:
        stays_text(page)
        assert page.evaluate(OVERFLOWING) == 0


def test_a_failing_table_is_shown_as_text_and_without_its_folder(tmp_path):
    rows = [
        {
            "id": HOSTILE,
            "human": f"{HOSTILE} {row['text']}",
            "ai": f"{row['ai']}\n{'=' * 3000}",
            "model": HOSTILE,
        }
        for row in made_up_pairs(110)
    ]
    write_rows(tmp_path / "raw.jsonl", rows)
    done = command("audit", tmp_path / "raw.jsonl", "--report", "raw.html", cwd=tmp_path)
    assert done.returncode == 1
    text = text_of(tmp_path / "raw.html")
    assert "line breaks in human 0.0%, ai 100.0%" in text
    assert "path: raw.jsonl" in text and tmp_path.name not in text
    with opened(tmp_path / "raw.html", **NARROW) as page:
        assert page.locator("main h2").first.inner_text() == "Failed"
        stays_text(page)
        assert page.evaluate(OVERFLOWING) == 0


def test_a_small_restricted_release_is_never_called_passed(tmp_path):
    built = build(tmp_path, made_up_pairs(12), restricted=True)
    text = text_of(Path(built, "report.html"))
    assert "Underpowered" in text and "too few to tell" in text
    assert "passed" not in text.lower() and "within limits" not in text
    assert "synthetic and are not statements of fact" in text


def test_a_failed_build_keeps_a_report_that_says_so(tmp_path):
    rows = [row | {"copy": row["text"]} for row in made_up_pairs(5)]
    with pytest.raises(evenhand.CheckFailed):
        build(tmp_path, rows, generators=[RECORDED, RECORDED | {"name": "copier", "column": "copy"}])
    text = text_of(tmp_path / "datasets/set/unpublished/report.html")
    assert "Failed There are no pairs for copier. The build was not published." in text
    assert "Nearly copies the human text" in text


def test_the_ai_part_of_a_boundary_text_is_shaded(tmp_path):
    built = build(tmp_path, made_up_pairs(20), generators=[RECORDED | {"task": "boundary"}])
    endings = {row["text"][row["boundary"] :] for row in rows_of(built) if row["label"]}
    evenhand.evaluate(built, detector="naive-bayes", report=tmp_path / "found.html")
    html = (tmp_path / "found.html").read_text("utf-8")
    assert set(re.findall("<mark>(.*?)</mark>", html.partition("<article>")[2])) == endings
    assert "Position of the switch" in html and "Finding the AI sentences" in html


def test_topics_are_listed_as_text(release):
    page = release_page(open_release(release))
    topic = TopicEntry(id=3, keywords=["<b>lava"], size=40, selected=25, publishers={"<i>Desk": 0.6})
    record = page.manifest.record.model_copy(update={"topics": [topic]})
    html = render(replace(page, manifest=page.manifest.model_copy(update={"record": record})))
    assert "&lt;b&gt;lava" in html and "&lt;i&gt;Desk</bdi>&nbsp;60%" in html


def test_the_sample_of_many_row_groups_is_whole_pairs_from_all_over(tmp_path):
    built = build(tmp_path, made_up_pairs(120), split={"train": 1})
    path = Path(built, "data/mine/train.parquet")
    table = pq.read_table(path)
    pq.write_table(table, path, row_group_size=4)
    pairs = sample_pairs(open_release(built), ["mine"], 30)["mine"]
    assert [[row["label"] for row in pair] for pair in pairs] == [[0, 1]] * 30
    places = [table["id"].to_pylist().index(pair[0]["id"]) for pair in pairs]
    assert min(places) < 60 and max(places) > 180


@pytest.mark.parametrize(
    ("name", "complaint"), [("data/a.html", "inside a release"), ("../a.csv", "ends in .html")]
)
def test_a_report_replaces_no_data(release, name, complaint):
    for function in (evenhand.audit, evenhand.evaluate):
        with pytest.raises(evenhand.InputError, match=complaint):
            function(release, report=release / name)
    assert not (release / name).exists()


def test_a_build_that_the_gate_blocks_quotes_its_examples(tmp_path):
    rows = [row | {"text": row["text"].rstrip(".")} for row in made_up_pairs(30)]
    with pytest.raises(evenhand.CheckFailed):
        build(tmp_path, rows, balance={"method": "none"})
    folder = tmp_path / "datasets/set/unpublished"
    example = open_release(folder).record.audit.blocking[0].examples[0]
    quoted = next(row["text"] for row in rows_of(folder) if row["id"] == example)
    text = text_of(folder / "report.html")
    assert "The build was not published." in text and "not enforced" in text
    assert f"{example} {quoted[:60]}" in text
