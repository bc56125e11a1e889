"""The one normaliser that human and AI text both go through."""

_MARKS = str.maketrans({"“": '"', "”": '"', "‘": "'", "’": "'", "…": "..."})


def normalise(text: str) -> str:
    return " ".join(text.translate(_MARKS).split())
