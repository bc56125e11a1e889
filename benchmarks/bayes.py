"""The Bayes factor on real pairs: sign flips under rewording, AUROC, and a generator that uses the persona.

python -m benchmarks.bayes DATA choose|test|persona|rounding [--model NAME] [--pairs N] [--store DIR]

  choose    compares settings on pairs that `test` never sees, with the built-in wordings alone
  test      compares the defaults with a single prompt, under unseen rewordings
  persona   sets the human test texts against a generator given the task alone, and the persona too
  rounding  compares float32 with bfloat16 and the int8 engine

DATA holds pairs/{fastdetect_writing,l2r,imbd}.jsonl. Both texts of a pair are normalised and cut to the same
number of tokens. Log-probabilities are stored, so a run resumes and other settings cost nothing.
"""

import argparse
from collections.abc import Sequence
from copy import deepcopy
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy.special import logsumexp
from scipy.stats import rankdata

from benchmarks.bayes_pairs import DOMAINS, REWORDINGS, TOKENS, UNSEEN, Bench, Row, unseen
from evenhand.audit.bayes.factor import OPENING, Values, opening_weights, weigh
from evenhand.audit.bayes.hypotheses import HYPOTHESES, MODEL
from evenhand.audit.resampling import Resampling, total
from evenhand.cli.evaluate import figure
from evenhand.curation.clean import clean
from evenhand.generators.local.generate import generate, load
from evenhand.generators.local.reply import Reply, Sampling
from evenhand.schemas.generator import Generator
from evenhand.schemas.ids import content_id, number
from evenhand.schemas.records import Prose, Request
from evenhand.sources.cache import cache_folder

WRITER = "HuggingFaceTB/SmolLM2-360M-Instruct"


def factors(logs: Values, opening: int) -> Values:
    """By row and wording."""
    return (logs[:, 0] - logs[:, 1]) @ opening_weights(TOKENS, opening)


def mixture(logs: Values, opening: int) -> Values:
    """The other way to average: each hypothesis's mean probability."""
    sums = logsumexp(logs @ opening_weights(TOKENS, opening), 2)
    return sums[:, 0] - sums[:, 1]


def aurocs(rows: Sequence[Row], scores: Values) -> tuple[Resampling, Values]:
    """In each resample, the mean over the columns of `scores` and over domains of the AUROC within a domain."""
    ai, domains = np.array([row.ai for row in rows]), np.array([row.domain for row in rows])
    resampling = Resampling([row.group for row in rows])

    def statistic(weights):
        found = []
        for domain in dict.fromkeys(domains):
            ais, humans = (domains == domain) & ai, (domains == domain) & ~ai
            wins = (1 + np.sign(scores[ais][:, None] - scores[humans][None]).mean(2)) / 2
            pairs = weights[ais].sum(0) * weights[humans].sum(0)
            found.append(((wins @ weights[humans]) * weights[ais]).sum(0) / pairs)
        return {"auroc": np.mean(found, 0)}

    return resampling, resampling.run(statistic)["auroc"]


def auroc(rows: Sequence[Row], scores: Values) -> str:
    resampling, values = aurocs(rows, scores)
    return figure(resampling.amount(values), ".2f")


def compared(rows: Sequence[Row], logs: Values) -> str:
    resampling, single = aurocs(rows, factors(logs, 0))
    _, full = aurocs(rows, factors(logs, OPENING).mean(1, keepdims=True))
    shown = [figure(resampling.amount(each), ".2f") for each in (single, full, full - single)]
    return "single prompt {}, evenhand {}, gain {}".format(*shown)


def ratio(rows: Sequence[Row], top: Values, bottom: Values | None = None) -> str:
    resampling, under = (
        Resampling([row.group for row in rows]),
        np.ones(len(rows)) if bottom is None else bottom,
    )
    values = resampling.run(lambda weights: {"ratio": total(weights, top) / total(weights, under)})["ratio"]
    return figure(resampling.amount(values)) if under.any() else "-"


def flips(first: Values, second: Values) -> Values:
    return np.sign(first) != np.sign(second)


def verdicts(logs: Values) -> Values:
    return np.array([{"ai": 1, "human": -1, "abstain": 0}[weigh(each).verdict] for each in logs])


def choose(bench: Bench) -> None:
    rows = bench.pairs("choose")
    logs = bench.logs(rows)
    count = logs.shape[2]
    halves = [
        (list(half), [at for at in range(count) if at not in half])
        for half in combinations(range(count), count // 2)
    ]
    means = {"logarithms": lambda each, opening: factors(each, opening).mean(1), "probabilities": mixture}
    print(f"{len(rows) // 2} pairs. Flips are between two halves of the built-in wordings.")
    for name, mean in means.items():
        for opening in (0, 1, 4, 8, 16, 32):
            flipped = np.mean([flips(*(mean(logs[:, :, half], opening) for half in each)) for each in halves])
            scores = mean(logs, opening)
            print(
                f"mean of {name}, opening {opening}: flips {flipped:.3f}, "
                f"AUROC {auroc(rows, scores[:, None])}, positive {np.mean(scores > 0):.2f}"
            )
    moved = (logs[:, 0] - logs[:, 1]).var(1).mean(0)
    print(f"The first token has {moved[0] / moved.sum():.0%} of the tokens' variance over wordings.")


def test(bench: Bench) -> None:
    rows = bench.pairs("test")
    logs, ai = bench.logs(rows), np.array([row.ai for row in rows])
    single, full = factors(logs, 0), factors(logs, OPENING).mean(1, keepdims=True)
    print(f"{len(rows) // 2} pairs. Brackets hold 95% intervals by pair.")
    for name in ("all", *DOMAINS):
        inside = np.array([name in ("all", row.domain) for row in rows])
        some = [row for row, kept in zip(rows, inside, strict=True) if kept]
        print(f"AUROC, {name}: {compared(some, logs[inside])}")
        print(
            f"  positive: human {np.mean(full[inside & ~ai] > 0):.2f}, AI {np.mean(full[inside & ai] > 0):.2f}"
        )
    print(
        f"AUROC of the plain hypothesis's likelihood alone: {auroc(rows, logs[:, 0].sum(2).mean(1, keepdims=True))}"
    )
    said = verdicts(logs)
    print(
        f"sign right: single prompt {ratio(rows, ((single > 0) == ai[:, None]).mean(1))}, "
        f"evenhand {ratio(rows, (full[:, 0] > 0) == ai)}"
    )
    print(f"abstains {ratio(rows, said == 0)}; verdict right {ratio(rows, said == 2 * ai - 1, said != 0)}")
    print(
        f"human called AI {ratio(rows, (said == 1) & ~ai, ~ai)}; AI called AI {ratio(rows, (said == 1) & ai, ai)}"
    )

    for name, (before, after, counterparts) in REWORDINGS.items():
        print(f"\nFlips under {name}")
        reworded(rows, bench.logs(rows, before), bench.logs(rows, after), counterparts)


def reworded(rows: Sequence[Row], logs: Values, other: Values, counterparts: bool) -> None:
    count = logs.shape[2]
    matched = np.eye(count) / count if counterparts else np.full((count, count), count**-2.0)

    def one_prompt(opening: int) -> Values:
        return (flips(factors(logs, opening)[:, :, None], factors(other, opening)[:, None]) * matched).sum(2)

    def averaged(opening: int) -> Values:
        return flips(factors(logs, opening).mean(1), factors(other, opening).mean(1))

    baseline = one_prompt(0).sum(1)
    forms = {"single prompt": baseline, "discount alone": one_prompt(OPENING).sum(1)}
    for form, flipped in (forms | {"averaging alone": averaged(0), "evenhand": averaged(OPENING)}).items():
        print(f"  {form}: {ratio(rows, flipped)}, of the single prompt's {ratio(rows, flipped, baseline)}")
    said, again = verdicts(logs), verdicts(other)
    print(f"  abstains before: {ratio(rows, said == 0)}")
    print(
        f"  sign flips where a verdict was given: {ratio(rows, averaged(OPENING) & (said != 0), said != 0)}"
    )
    surest = rankdata(np.abs(factors(logs, 0)), axis=0) > np.sum(said == 0)
    print(
        "  the same for a single prompt that abstains as often, on its smallest factors: "
        f"{ratio(rows, (one_prompt(0) * surest).sum(1), surest.mean(1))}"
    )
    print(f"  opposite verdicts: {np.sum(said * again < 0)} of {len(rows)}")
    print(f"  any change of verdict, to or from abstaining too: {ratio(rows, said != again)}")
    print(f"  every abstention counted as a flip: {ratio(rows, said * again <= 0)}")
    for when, each in (("before", logs), ("after", other)):
        print(f"  AUROC {when}: {compared(rows, each)}")


def written(bench: Bench, hypothesis: str) -> list[tuple[str, str, str]]:
    """Domain, prompt and response. The generator's prompts are worded unlike the detector's."""
    asked = [
        (name, getattr(unseen(domain)[turn % len(UNSEEN)], hypothesis), turn)
        for name, domain in DOMAINS.items()
        for turn in range(bench.options.pairs)
    ]

    def write(places: list[int]) -> list[str]:
        requests = []
        for at in places:
            body = {"messages": [{"role": "user", "content": asked[at][1]}], "max_tokens": 2 * TOKENS}
            requests.append(Request(str(at), body | {"seed": number(*asked[at]), "temperature": 0.8}, 0, 0))
        found = generate(Generator(name="writer", provider="local", model=WRITER, device="cpu"), requests)
        return [each.text for each in sorted(found, key=lambda each: int(each.request_id))]

    responses = bench.stored([content_id(WRITER, *each) for each in asked], write)
    return [(name, prompt, text) for (name, prompt, _), text in zip(asked, responses, strict=True)]


def persona(bench: Bench) -> None:
    responses = {hypothesis: written(bench, hypothesis) for hypothesis in HYPOTHESES}
    humans = [row for row in bench.pairs("test") if not row.ai]
    read = bench.hypotheses(DOMAINS["news"]).read
    for hypothesis, found in responses.items():
        cleaned = [(name, clean(text, None, prompt, "en")) for name, prompt, text in found]
        kept = [(name, prose.text) for name, prose in cleaned if isinstance(prose, Prose)]
        ais = [Row(name, content_id(text), True, text) for name, text in kept if not read(text).whole]
        rows = sorted(humans + ais, key=lambda row: list(DOMAINS).index(row.domain))
        logs, ai = bench.logs(rows), np.array([row.ai for row in rows])
        said = verdicts(logs)[ai]
        print(
            f"{WRITER} given the {hypothesis} prompt: {len(ais)} usable of {len(found)}, {len(humans)} human"
        )
        print(f"  AUROC: {compared(rows, logs)}")
        print(f"  called AI {np.sum(said == 1)}, human {np.sum(said == -1)}, abstained {np.sum(said == 0)}")


def rounding(bench: Bench) -> None:
    import torch

    from evenhand.generators.local.score import log_probabilities

    rows = bench.pairs("choose")
    exact = factors(bench.logs(rows), OPENING)
    under = {name: bench.hypotheses(domain) for name, domain in DOMAINS.items()}
    cases = [(under[row.domain].prompts, under[row.domain].read(row.text).tokens) for row in rows]
    half = deepcopy(under["news"].engine.model).to(torch.bfloat16)

    def bfloat16(prompts, text) -> list[list[float]]:
        return log_probabilities(half, prompts, [text])[0].tolist()

    def int8(prompts, text) -> list[list[float]]:
        """The engine gives one token's logits at a time, so it is made to write the text."""
        generator = Generator(name="int8", provider="local", model=bench.options.model, engine="onnx")
        batch = load(generator).engine.batch()
        found = {Reply("", prompt, len(text), Sampling()): [] for prompt in prompts}
        for reply in found:
            batch.add(reply)
        while any(len(each) < len(text) for each in found.values()):
            for reply, logits in batch.step():
                reply.tokens.append(text[len(reply.tokens)])
                found[reply].append(float(logits[reply.tokens[-1]] - logsumexp(logits)))
                if len(reply.tokens) == len(text):
                    batch.remove(reply)
        return list(found.values())

    print(
        f"{len(rows)} texts. In float32 the median size of log B is {np.median(np.abs(exact.mean(1))):.2f},"
    )
    print(f"and the median spread over wordings {np.median(exact.std(1, ddof=1)):.2f}.")
    for score in (bfloat16, int8):
        keys = [content_id(bench.options.model, score.__name__, case) for case in cases]
        logs = np.array(bench.stored(keys, lambda places, score=score: [score(*cases[at]) for at in places]))
        errors = factors(logs.reshape(len(rows), 2, -1, TOKENS), OPENING) - exact
        one, mean = (np.sqrt(np.mean(each**2)) for each in (errors, errors.mean(1)))
        print(f"{score.__name__}: root mean square error {one:.2f} for one wording, {mean:.2f} for log B")


def main() -> None:
    parts = {each.__name__: each for each in (choose, test, persona, rounding)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--pairs", type=int, default=16, help="for each of the three domains")
    parser.add_argument("--store", type=Path, default=cache_folder() / "benchmarks")
    options = parser.parse_args()
    parts[options.part](Bench(options))


if __name__ == "__main__":
    main()
