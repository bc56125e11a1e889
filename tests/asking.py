"""Short ways to put requests through a Dispatcher, for the tests of the generators."""

import pytest

from evenhand.generators import batch, health
from evenhand.generators.dispatch import Dispatcher
from evenhand.generators.ledger import Ledger
from evenhand.generators.requests import make_request
from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Message

PROVIDERS = pytest.mark.parametrize("provider", ["openai", "gemini"])
KEY_VARIABLES = ("OPENAI_API_KEY", "GOOGLE_API_KEY", "GEMINI_API_KEY")


@pytest.fixture
def ledger(tmp_path, monkeypatch):
    """An empty ledger, in a world with no keys where every wait is short."""
    for name in KEY_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(health, "BACKOFF_SECONDS", 0.002)
    monkeypatch.setattr(batch, "FIRST_POLL_SECONDS", 0.005)
    with Ledger(tmp_path / "ledger.sqlite") as opened:
        yield opened


def row(call):
    return int(call.passage.split()[1])


def requests_for(generator, rows):
    rows = range(rows) if isinstance(rows, int) else rows
    texts = (f"Rewrite this.\n\nRow {n} is a made-up line that the server will turn around." for n in rows)
    return [make_request(generator, [Message("user", text)], max_tokens=40) for text in texts]


def ask(ledger, settings, rows, budget=None):
    """Returns the response to each row, or None where there is none."""
    generator = Generator(**settings)
    requests = requests_for(generator, rows)
    Dispatcher(ledger, budget).answer([(generator, iter(requests), len(requests))])
    return stored(ledger, settings, rows)


def stored(ledger, settings, rows):
    ids = [request.id for request in requests_for(Generator(**settings), rows)]
    return list(map(ledger.get(ids).get, ids))
