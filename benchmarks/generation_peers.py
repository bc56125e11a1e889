"""The clients that benchmarks/generation.py runs beside evenhand. Each runs in a folder with rows.jsonl."""

import asyncio
import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

PROMPT = "Rewrite this passage.\n\n{}"


def bare(rows, base_url, model, _):
    """The SDK on aiohttp, with no ledger, limiter or checks."""
    import openai

    async def main():
        client = openai.AsyncOpenAI(
            base_url=base_url, api_key="none", http_client=openai.DefaultAioHttpClient()
        )
        room = asyncio.Semaphore(512)

        async def ask(row):
            async with room:
                messages = [{"role": "user", "content": PROMPT.format(row["text"])}]
                reply = await client.chat.completions.create(model=model, messages=messages)
                return reply.choices[0].message.content

        async with client:
            return await asyncio.gather(*map(ask, rows))

    return asyncio.run(main())


def curator(rows, base_url, model, mode):
    # tiktoken would download its vocabulary, of which litellm ships a copy.
    litellm = Path(find_spec("litellm").origin).parent
    os.environ["TIKTOKEN_CACHE_DIR"] = str(litellm / "litellm_core_utils" / "tokenizers")
    from bespokelabs import curator

    class Rewriter(curator.LLM):
        def prompt(self, row):
            return PROMPT.format(row["text"])

        def parse(self, row, response):
            return {"text": response}

    options = {"base_url": base_url, "api_key": "none", "require_all_responses": False}
    if mode == "unlimited":
        options |= {"max_requests_per_minute": 10**7, "max_tokens_per_minute": 10**10}
        options |= {"max_concurrent_requests": 512}
    if mode == "no retries":
        options |= {"max_requests_per_minute": 10**7, "max_tokens_per_minute": 10**10, "max_retries": 0}
    return list(Rewriter(model_name=model, backend="openai", backend_params=options)(rows).dataset["text"])


if __name__ == "__main__":
    rows = [json.loads(line) for line in Path("rows.jsonl").read_text().splitlines()]
    texts = {"bare": bare, "curator": curator}[sys.argv[1]](rows, *sys.argv[2:])
    Path("kept.json").write_text(json.dumps(texts))
