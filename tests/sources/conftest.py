import pytest

from evenhand.schemas.source import Source
from evenhand.sources.documents import read_documents
from evenhand.sources.locate import locate


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("EVENHAND_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(save, tmp_path):
    """Save a file and read it as a recipe would."""

    def read(name, content, columns=(), reader=read_documents, **settings):
        save(name, content)
        source = Source(path=name, **settings)
        return list(reader(locate(source, tmp_path)[0], source, columns))

    return read


@pytest.fixture
def chapters(read):
    """A book as lists of unwrapped paragraphs."""

    def chapters(content, name="book.txt"):
        [book] = read(name, content)
        return [
            [" ".join(part.split()) for part in section.text.split("\n\n") if part.strip()]
            for section in book.sections
        ]

    return chapters
