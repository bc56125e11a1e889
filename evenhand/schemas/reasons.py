"""Why an input is not in the data. The values are stored in releases, so they never change."""

from enum import StrEnum


class Reason(StrEnum):
    # Reading and chunking
    EMPTY = "empty"
    MALFORMED = "malformed"
    NOT_PROSE = "not_prose"
    TOO_SHORT = "too_short"
    TOO_LONG = "too_long"
    OTHER_EDITION = "other_edition"
    DUPLICATE = "duplicate"
    WITHDRAWN = "withdrawn"
    # Claims
    NOT_A_CLAIM = "not_a_claim"
    FILTERED = "filtered"
    NOT_SELECTED = "not_selected"
    # Responses
    NO_PASSAGE = "no_passage"
    FAILED = "failed"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    BLOCKED = "blocked"
    PROMPT_ECHOED = "prompt_echoed"
    NEAR_COPY = "near_copy"
    LOOPING = "looping"
    WRONG_LANGUAGE = "wrong_language"
    # Balancing and splitting
    UNMATCHED = "unmatched"
    BRIDGES_SPLITS = "bridges_splits"
    HELD_OUT = "held_out"
    NOT_NEEDED = "not_needed"
