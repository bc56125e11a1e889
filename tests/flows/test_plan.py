import pytest

import evenhand
from evenhand.release.read import open_release
from tests.project import write_recipe
from tests.standin import default_reply, made_up_passages, standin

ROWS = [{"text": text} for text in made_up_passages(30)]


def test_a_plan_needs_no_key_and_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.delenv("MY_KEY", raising=False)
    with standin() as server:
        live, batch = (
            server.generator("openai", name=name, api_key_env="MY_KEY", batch=name == "batch")
            for name in ("live", "batch")
        )
        plan = evenhand.plan(write_recipe(tmp_path, ROWS, generators=[live, batch], budget={"usd": 0.0001}))
    assert (plan.passages, plan.requests, plan.within_budget, server.calls) == (30, 60, False, [])
    assert plan.generators["batch"].usd == pytest.approx(plan.generators["live"].usd / 2)
    assert not (tmp_path / "datasets").exists()


def test_a_plan_is_net_of_the_ledger_and_near_the_true_cost(tmp_path):
    with standin() as server:
        keys = {"generators": [server.generator("openai", name="gpt")]}
        recipe = write_recipe(tmp_path, ROWS[:20], **keys)
        before = evenhand.plan(recipe)
        assert open_release(evenhand.build(recipe)).record.generators["gpt"].usd == pytest.approx(
            before.usd, rel=0.3
        )
        assert evenhand.plan(recipe).requests == 0
        after = evenhand.plan(write_recipe(tmp_path, ROWS, **keys)).generators["gpt"]
    assert (after.cached, after.requests) == (20, 10)


def test_a_trial_shows_real_responses_that_the_build_then_reuses(tmp_path):
    def reply(call):
        return "I'm sorry, but I can't help with that." if call is server.calls[0] else default_reply(call)

    with standin(reply) as server:
        recipe = write_recipe(tmp_path, ROWS, generators=[server.generator("openai", name="gpt")])
        estimate = evenhand.plan(recipe, tries=4).generators["gpt"]
        assert (len(server.calls), estimate.cached, estimate.requests) == (4, 4, 26)
        evenhand.build(recipe)
    assert len(server.calls) == 30
    assert (estimate.trial.refusal_rate, len(estimate.trial.samples)) == (0.25, 4)
    assert estimate.trial.length_ratio == pytest.approx(1, abs=0.05)


def test_a_budget_needs_a_price(tmp_path):
    with standin() as server:
        generator = server.generator("openai", name="own", model="my-own-model")
        assert evenhand.plan(write_recipe(tmp_path, ROWS, generators=[generator])).usd is None
        with pytest.raises(evenhand.InputError, match="price"):
            evenhand.plan(write_recipe(tmp_path, generators=[generator], budget={"usd": 1}))
