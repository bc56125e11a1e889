"""The limiter against simulated servers, on a simulated clock."""

import heapq
import math
import random
from collections import deque

import pytest

from evenhand.generators.pacing import FIRST_WINDOW, WIDEST_WINDOW, Limiter

SEND_SECONDS = 0.0007


def bucket(rate, burst):
    level, then = burst, 0.0

    def admit(now, cost):
        nonlocal level, then
        level, then = min(burst, level + (now - then) * rate), now
        taken = level >= cost
        level -= cost * taken
        return taken, level

    return admit


def fixed_window(limit, seconds):
    used = {}

    def admit(now, cost):
        window = now // seconds
        taken = used.get(window, 0) < limit
        used[window] = used.get(window, 0) + taken
        return taken, limit - used[window]

    return admit


def sliding_window(limit, seconds):
    times = deque()

    def admit(now, cost):
        while times and times[0] <= now - seconds:
            times.popleft()
        if taken := len(times) < limit:
            times.append(now)
        return taken, limit - len(times)

    return admit


def simulate(
    admit,
    count,
    *,
    declared=None,
    unit="requests",
    latency=0.2,
    refusal=0.004,
    wait=None,
    limiter=None,
    start=0.0,
):
    """Returns the seconds that `count` requests take, and the share of attempts that were refused."""
    limiter, draw, replies = limiter or Limiter(), random.Random(0), []
    now, ready, done, refused = start, count, 0, 0
    while done < count:
        tokens = draw.randint(200, 600)
        due = now + limiter.delay(now, 600) if ready else math.inf
        if replies and replies[0][0] <= due:
            arrival, ticket, taken, headers = heapq.heappop(replies)
            now = max(now, arrival)
            if taken == "rested":
                ready += 1
            elif taken:
                limiter.accepted(ticket, now, headers)
                done += 1
            else:
                limiter.refused(ticket, now, headers, wait)
                refused += 1
                heapq.heappush(replies, (now + (wait or 0), ticket, "rested", {}))
            continue
        now, ready = due + SEND_SECONDS, ready - 1
        taken, remaining = admit(now, tokens if unit == "tokens" else 1)
        headers = {
            f"x-ratelimit-limit-{unit}": str(declared),
            f"x-ratelimit-remaining-{unit}": str(int(remaining)),
        }
        took = latency * draw.uniform(0.9, 1.1) if taken else refusal
        heapq.heappush(replies, (now + took, limiter.start(now, tokens), taken, headers if declared else {}))
    return now - start, refused / (count + refused)


# Each allows 3,000 requests a minute: how to make it, how many to send, and the seconds that they need.
LIMITS = {
    "bucket of 5": (lambda: bucket(50, 5), 1500, 30),
    "bucket of a second": (lambda: bucket(50, 50), 1500, 29),
    "bucket of 5 seconds": (lambda: bucket(50, 250), 2000, 35),
    "bucket of a minute": (lambda: bucket(50, 3000), 6000, 60),
    "fixed second": (lambda: fixed_window(50, 1), 1500, 29),
    "sliding second": (lambda: sliding_window(50, 1), 1500, 29),
    "fixed minute": (lambda: fixed_window(3000, 60), 9000, 122),
    "sliding minute": (lambda: sliding_window(3000, 60), 9000, 122),
}


@pytest.mark.parametrize("wait", [None, 1.0])
@pytest.mark.parametrize("declared", [None, 3000])
@pytest.mark.parametrize("limit", LIMITS)
def test_a_limit_is_used_fully_with_few_refusals(limit, declared, wait):
    server, count, ideal = LIMITS[limit]
    seconds, refused = simulate(server(), count, declared=declared, wait=wait)
    assert seconds < 1.1 * ideal
    assert refused < 0.05


def test_a_window_of_ten_seconds_is_followed_less_closely():
    seconds, refused = simulate(sliding_window(500, 10), 3000)
    assert seconds < 1.2 * 51
    assert refused < 0.08


@pytest.mark.parametrize("declared", [None, 600_000])
def test_a_limit_on_tokens_is_followed(declared):
    seconds, refused = simulate(bucket(10_000, 20_000), 2000, declared=declared, unit="tokens")
    assert seconds < 1.1 * 78
    assert refused < (0.02 if declared else 0.05)


@pytest.mark.parametrize(("rate", "latency"), [(1, 3), (8, 5), (50, 4), (150, 2)])
def test_slow_models_and_other_rates_need_no_tuning(rate, latency):
    seconds, refused = simulate(bucket(rate, 10 * rate), 4000, latency=latency, refusal=0.08)
    assert seconds < 1.1 * 4000 / rate + 2 * latency
    assert refused < 0.05


def test_refusals_that_are_only_noise_do_not_bring_the_rate_down_for_good():
    draw = random.Random(1)
    seconds, _ = simulate(lambda now, cost: (draw.random() > 0.05, 0), 30_000)
    assert 30_000 / seconds > 200


def test_a_limit_that_is_raised_is_found():
    before, after = bucket(20, 20), bucket(400, 400)
    seconds, _ = simulate(lambda now, cost: (before if now < 30 else after)(now, cost), 12_600)
    assert seconds < 30 + 1.3 * 30


def test_a_rest_between_rounds_is_not_taken_for_a_limit():
    limiter, server = Limiter(), bucket(50, 50)
    simulate(server, 500, limiter=limiter)
    seconds, _ = simulate(server, 1500, limiter=limiter, start=600)
    assert seconds < 1.1 * 29


def test_the_window_opens_to_its_ceiling_and_no_further():
    for ceiling, first, last in ((None, FIRST_WINDOW, WIDEST_WINDOW), (3, 3, 3), (2000, FIRST_WINDOW, 2000)):
        limiter = Limiter(ceiling)
        assert limiter.window == first
        for _ in range(2000):
            limiter.accepted(limiter.start(0, 1), 0.2, {})
        assert limiter.window == last


def test_a_server_that_queues_requests_is_sent_fewer():
    limiter = Limiter()
    tickets = [limiter.start(0, 1) for _ in range(FIRST_WINDOW)]
    for place, ticket in enumerate(tickets, 1):
        limiter.accepted(ticket, 10 * place, {})
    assert limiter.window < 12


def test_figures_that_mean_nothing_are_ignored():
    limiter = Limiter()
    for value in ("-1", "nan", "", "lots"):
        headers = {"x-ratelimit-limit-requests": value, "x-ratelimit-remaining-requests": value}
        limiter.accepted(limiter.start(0, 1), 0.1, headers)
    assert limiter.delay(0.1, 1) == 0
