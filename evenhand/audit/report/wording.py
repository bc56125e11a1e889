"""What the page says of each reason, and how it writes numbers."""

from evenhand.schemas.reasons import Reason

REASONS: dict[str, str] = {
    Reason.EMPTY: "No text, or none left after cleaning",
    Reason.MALFORMED: "Could not be read",
    Reason.NOT_PROSE: "A heading, list, table or code",
    Reason.TOO_SHORT: "Too short to use",
    Reason.TOO_LONG: "Too long to use",
    Reason.OTHER_EDITION: "Another edition of a document that was already read",
    Reason.DUPLICATE: "Repeats another text",
    Reason.WITHDRAWN: "Withdrawn by the recipe",
    Reason.NOT_A_CLAIM: "Holds no claim",
    Reason.FILTERED: "Left out by the recipe's conditions",
    Reason.NOT_SELECTED: "Not among the selected claims",
    Reason.NO_PASSAGE: "Its human text was not kept",
    Reason.FAILED: "The request got no answer",
    Reason.TRUNCATED: "Stopped before its end",
    Reason.REFUSED: "The model declined",
    Reason.BLOCKED: "The provider's filter stopped it",
    Reason.PROMPT_ECHOED: "Repeats the prompt",
    Reason.NEAR_COPY: "Nearly copies the human text",
    Reason.LOOPING: "Repeats itself",
    Reason.WRONG_LANGUAGE: "In another language",
    Reason.UNMATCHED: "Found no partner of its length",
    Reason.BRIDGES_SPLITS: "Has relatives in another split",
    Reason.HELD_OUT: "Outside the test split of a held-out generator",
    Reason.NOT_NEEDED: "Beyond the pairs that were asked for",
}


def number(value: float | None, form: str = ",") -> str:
    """With a true minus sign, no sign on zero, and a dash for no value."""
    if value is None:
        return "–"
    written = format(value, form)
    return written.lstrip("+-") if not written.strip("+-0.%") else written.replace("-", "−")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def dollars(usd: float | None) -> str:
    return "unknown" if usd is None else f"${usd:,.4f}" if 0 < usd < 1 else f"${usd:,.2f}"


def p_value(p: float) -> str:
    return "< 0.001" if p < 0.001 else f"{p:.3f}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def writer(label: str) -> str:
    return "AI" if label == "ai" else label
