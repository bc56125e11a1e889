import pytest

from evenhand.curation.edges import LOWER_START, NOT_CLOSED, UNBALANCED, edge_kind, gap


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("She left.", 0),
        ('"Did she leave?"', 0),
        ("(She left.)", 0),
        ("She left...", 0),
        ("1914 was long ago.", 0),
        ("« Elle est partie. »", 0),
        ("她走了。", 0),
        ("वह चली गई।", 0),
        ("هل غادرت؟", 0),
        ("ის წავიდა.", 0),
        ("She left", NOT_CLOSED),
        ('She said "later"', NOT_CLOSED),
        ("She wrote:", NOT_CLOSED),
        ("she left.", LOWER_START),
        ('"she left."', LOWER_START),
        ("¿ella se fue?", LOWER_START),
        ('"She left.', UNBALANCED),
        ('"she left', NOT_CLOSED + LOWER_START + UNBALANCED),
        ("", NOT_CLOSED),
    ],
)
def test_edge_kind(text, kind):
    assert edge_kind(text) == kind


def test_gap_is_a_share_of_the_longer_text():
    assert gap(95, 100) == gap(100, 95) == 0.05
    assert gap(0, 0) == 0
