"""What tokens cost, from the recipe or from the offline table in genai-prices."""

from functools import cache

from evenhand.generators.providers import provider
from evenhand.schemas.generator import Generator

# Looking a price up takes longer than sending a request. Below this size, prices are simply per token.
_FLAT_UP_TO = 10_000


def cost(
    generator: Generator,
    input_tokens: int,
    output_tokens: int,
    *,
    cache_read_tokens: int = 0,
    cache_write_tokens: int = 0,
) -> float | None:
    """US dollars for any number of ordinary requests, or None where the price is unknown."""
    if generator.provider in ("local", "recorded"):
        return 0.0
    if generator.price:
        share = 0.5 if generator.batch else 1.0
        return share * (input_tokens * generator.price.input + output_tokens * generator.price.output) / 1e6
    rates = _rates(generator.provider, str(generator.model), generator.batch)
    if rates is None:
        return None
    fresh = max(0, input_tokens - cache_read_tokens - cache_write_tokens)
    tokens = (fresh, cache_read_tokens, cache_write_tokens, output_tokens)
    return sum(count * rate for count, rate in zip(tokens, rates, strict=True))


@cache
def _rates(name: str, model: str, batch: bool) -> tuple[float, ...] | None:
    """Dollars per token of input, input read from the cache, input written to it, and output."""
    from genai_prices import Usage, calc_price

    n = _FLAT_UP_TO
    usages = (
        Usage(input_tokens=n),
        Usage(input_tokens=n, cache_read_tokens=n),
        Usage(input_tokens=n, cache_write_tokens=n),
        Usage(input_tokens=0, output_tokens=n),
    )
    model, listed = model.removeprefix("models/"), provider(name).PRICE_LIST
    context = {"processing": "batch"} if batch else {}
    try:
        prices = [calc_price(usage, model, provider_id=listed, price_context=context) for usage in usages]
    except LookupError:
        return None
    return tuple(float(price.total_price) / n for price in prices)
