import pytest

import evenhand
from evenhand.schemas.errors import InputError
from tests.project import RECORDED, build, made_up_pairs, rows_of, write_rows
from tests.standin import standin

SOURCES = [{"path": f"{domain}.jsonl", "domain": domain, "document": "book"} for domain in ("news", "law")]


def hold_out(folder, held, **keys):
    for seed, domain in enumerate(("news", "law")):
        pairs = enumerate(made_up_pairs(30, seed))
        write_rows(
            folder / f"{domain}.jsonl", [row | {"book": f"{domain}{place % 3}"} for place, row in pairs]
        )
    return build(folder, sources=SOURCES, hold_out=held, **keys)


def splits(release, column, value):
    return {row["split"] for row in rows_of(release) if row[column] == value}


def test_domains_and_documents_are_in_the_test_split_alone(tmp_path):
    built = hold_out(tmp_path, {"domains": ["law"], "documents": ["news1"]})
    assert splits(built, "domain", "law") == splits(built, "document", "news1") == {"test"}
    assert "train" in splits(built, "document", "news0")
    assert built.counts.subsets["mine"].pairs == 60


def test_holding_out_later_moves_only_those_rows(tmp_path):
    first, second = hold_out(tmp_path, {}), hold_out(tmp_path, {"domains": ["law"]})
    moved = {row["id"]: "test" if row["domain"] == "law" else row["split"] for row in rows_of(first)}
    assert {row["id"]: row["split"] for row in rows_of(second)} == moved
    assert evenhand.verify(second, rebuild=True).problems == []


def test_a_generator_is_asked_about_test_passages_alone(tmp_path):
    with standin() as server:
        generators = [RECORDED, RECORDED | {"name": "unseen"}, server.generator()]
        built = hold_out(tmp_path, {"generators": ["openai", "unseen"]}, generators=generators)
    tested = built.counts.subsets["mine"].rows["test"] // 2
    assert splits(built, "subset", "openai") == splits(built, "subset", "unseen") == {"test"}
    assert len(server.calls) == tested
    assert built.counts.subsets["unseen"].rejected == {"held_out": 60 - tested}
    assert evenhand.verify(built, rebuild=True).problems == []


@pytest.mark.parametrize(
    ("held", "message"),
    [
        ({"domains": ["lwa"]}, 'no source has the domain "lwa"; there are law, news'),
        ({"documents": ["news7"]}, 'no document or source file is named "news7"'),
        ({"generators": ["nine"]}, 'no generator is named "nine"'),
    ],
)
def test_a_misspelt_name_is_an_error(tmp_path, held, message):
    with pytest.raises(InputError, match=message):
        hold_out(tmp_path, held)
