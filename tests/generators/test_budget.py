import pytest

from evenhand.generators.dispatch import Dispatcher
from evenhand.generators.ledger import Ledger
from evenhand.schemas.errors import BudgetSpent, InputError
from evenhand.schemas.generator import Budget, Generator
from tests.asking import PROVIDERS, ask, requests_for
from tests.standin import Raw, Reply, standin

PRICE = {"input": 10, "output": 10}


def billed(server):
    return sum(
        10e-6 * (tokens_in + tokens_out) / (1 + call.batch) for call, tokens_in, tokens_out in server.billed
    )


@PROVIDERS
@pytest.mark.parametrize("batch", [False, True])
def test_nearly_all_of_a_budget_is_spent_and_never_more(ledger, provider, batch):
    with standin() as server:
        settings = server.generator(provider, model="plain", price=PRICE, batch=batch)
        with pytest.raises(BudgetSpent, match=r"of its budget of \$0.03,.*run again to go on"):
            ask(ledger, settings, 400, Budget(usd=0.03, total_usd=0.04))
        assert 0.028 < billed(server) <= 0.03
        with pytest.raises(BudgetSpent, match=r"raise budget\.total_usd"):
            ask(ledger, settings, 400, Budget(usd=0.03, total_usd=0.04))
    assert 0.038 < billed(server) <= 0.04
    assert ledger.spent() == pytest.approx(billed(server))


def test_generators_and_calls_share_one_budget(ledger):
    with standin(latency=0.01) as server:
        generators = [Generator(**server.generator(name=name, model=name, price=PRICE)) for name in "ab"]
        dispatcher = Dispatcher(ledger, Budget(usd=0.02))
        dispatcher.answer([(generator, requests_for(generator, 10), 10) for generator in generators])
        with pytest.raises(BudgetSpent):
            dispatcher.answer([(generator, requests_for(generator, 99), 99) for generator in generators])
    assert 0.018 < billed(server) == pytest.approx(dispatcher.spent)
    assert billed(server) <= 0.02


def test_a_server_that_charges_more_than_a_request_allows_is_held_to_the_budget_too(ledger):
    with standin(lambda call: Reply("Text.", usage=(500, 500))) as server, pytest.raises(BudgetSpent):
        ask(ledger, server.generator(price=PRICE), 100, Budget(usd=0.055))
    assert billed(server) == pytest.approx(0.05)


def test_answers_that_were_lost_count_in_full(ledger):
    with standin(lambda call: Raw(200, "{")) as server, pytest.raises(BudgetSpent):
        ask(ledger, server.generator(price=PRICE), 100, Budget(usd=0.01))
    # 74 bytes of prompt, 40 for the chat template and 40 of output.
    assert ledger.spent() == pytest.approx(len(server.calls) * 10e-6 * (74 + 40 + 40), rel=0.02)
    assert len(server.calls) == 6


def test_a_request_is_charged_on_disk_before_it_leaves(ledger):
    def reply(call):
        with Ledger(ledger.path, read_only=True) as after_a_kill:
            margins.append(after_a_kill.spent() - billed(server))
        return "Text."

    margins = []
    with standin(reply) as server:
        ask(ledger, server.generator(price=PRICE), 20, Budget(total_usd=1))
    assert min(margins) > 0.001


def test_a_budget_of_nothing_or_on_an_unknown_price_sends_nothing(ledger):
    with standin() as server:
        with pytest.raises(BudgetSpent):
            ask(ledger, server.generator(), 1, Budget(usd=0))
        with pytest.raises(InputError, match="price"):
            ask(ledger, server.generator(model="mine"), 1, Budget(usd=1))
        assert not server.calls
        assert all(ask(ledger, server.generator(price={"input": 0, "output": 0}), 1, Budget(usd=0)))
