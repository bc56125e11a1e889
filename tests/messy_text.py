"""Made-up text that is dense in the marks that normalising and splitting act on."""

from hypothesis import strategies as st

PIECES = [
    *"\"'“”‘’«».,;:!?-–—*_`()[]<>&$%。，！「」…#|\\\n\0\ud800\u200d\u0301\xa0",
    *["\n\n", "Mr.", "I", "a", "s", "12", "你好", "<b>", "<br />", "&amp;", "Ã©", "â€", "n't", "--", "**"],
    *[" ", " ", " ", ". ", "word", "Word ", " and ", ". The"] * 4,
]
MESSY = st.lists(st.sampled_from(PIECES), min_size=5, max_size=40).map("".join)
