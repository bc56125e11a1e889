from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.output import Json, RecipePath, say, show, table

if TYPE_CHECKING:
    from evenhand.flows.plan import Plan


def _dollars(usd: float | None) -> str:
    return "price unknown" if usd is None else f"${usd:,.4f}" if 0 < usd < 1 else f"${usd:,.2f}"


def _describe(plan: "Plan") -> None:
    for name, estimate in plan.generators.items():
        if trial := estimate.trial:
            for sample in trial.samples:
                rejected = f" (rejected: {sample.rejected})" if sample.rejected else ""
                say(f"human: {sample.human}\n{name}{rejected}: {sample.ai}\n")
            ratio = f"{trial.length_ratio:.2f}" if trial.length_ratio else "none"
            say(
                f"{name}: {trial.responses} responses, length ratio {ratio}, "
                f"refusal rate {trial.refusal_rate:.0%}\n"
            )
    say(f"{plan.passages:,} passages\n")
    table(
        ["generator", "cached", "requests", "input tokens", "output tokens", "cost"],
        [
            [
                name,
                *(f"{n:,}" for n in (each.cached, each.requests, each.input_tokens, each.output_tokens)),
                _dollars(each.usd),
            ]
            for name, each in plan.generators.items()
        ],
    )
    say(
        f"\nTo send: {plan.requests:,} requests, {_dollars(plan.usd)}. "
        f"Spent so far: {_dollars(plan.spent_usd)}."
    )
    if any(each.tops_up for each in plan.generators.values()):
        say("Each response that yields no pair adds a request.")
    if not plan.within_budget:
        say("That is over the budget: a build would stop at the ceiling, and keep what it has paid for.")


def command(
    recipe: RecipePath = "data_manifest.yaml",
    tries: Annotated[
        int, typer.Option("--try", metavar="N", min=0, help="Make N real calls per generator and show them.")
    ] = 0,
    as_json: Json = False,
) -> None:
    """Show passages, requests, tokens and cost, without spending."""
    from evenhand.flows.plan import plan

    show(plan(recipe, tries=tries), as_json, _describe)
