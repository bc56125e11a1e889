"""Requests and batch jobs through the `openai` SDK."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

import httpx2
import openai

from evenhand.generators.providers import Body, Fault, JobState, Reply, transport
from evenhand.generators.providers.openai import fault
from evenhand.generators.providers.transport import reply_of
from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Request

_encode = json.JSONEncoder(separators=(",", ":")).encode


def _options(generator: Generator, key: str | None) -> dict[str, Any]:
    # The SDK reads the usual key from the environment unless it is given another.
    return {"api_key": key or "none", "base_url": generator.base_url, "max_retries": 0}


def _withheld(generator: Generator, key: str | None) -> set[str]:
    """The headers that the SDK takes from the environment are meant for OpenAI alone."""
    if not generator.base_url:
        return set()
    custom = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = {
        "openai-organization",
        "openai-project",
        *(line.split(":")[0].strip().lower() for line in custom),
    }
    return names - {"authorization"} if key else names | {"authorization"}


def _authorization(key: str | None) -> dict[str, str] | None:
    """Given outright, it displaces OPENAI_ADMIN_KEY and any in OPENAI_CUSTOM_HEADERS."""
    return {"Authorization": f"Bearer {key}"} if key else None


class _Chat(openai.AsyncOpenAI):
    """Our requests differ only in their bodies, and working out the rest afresh is a quarter of their CPU."""

    first: tuple[Any, httpx2.Request] | None = None

    def _build_request(self, options: Any, **more: Any) -> httpx2.Request:
        self.first = self.first or (options, super()._build_request(options, **more))
        return transport.with_content(self.first[1], options.content)

    async def complete(self, content: bytes) -> httpx2.Response:
        """`chat.completions.create` would also walk the body's annotations, and build models of the reply."""
        if self.first:
            return await self.request(httpx2.Response, self.first[0].model_copy(update={"content": content}))
        return await self.post("chat/completions", content=content, cast_to=httpx2.Response)


class OpenAIClient:
    def __init__(self, generator: Generator, key: str | None) -> None:
        self._sdk = _Chat(
            **_options(generator, key),
            default_headers=_authorization(key),
            http_client=transport.FastClient(_withheld(generator, key)),
        )

    async def send(self, body: Body) -> Reply:
        try:
            return reply_of(await self._sdk.complete(_encode(body).encode()))
        except openai.APIStatusError as error:
            return reply_of(error.response)

    async def close(self) -> None:
        await self._sdk.close()


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except openai.APIStatusError as error:
        raise fault(reply_of(error.response)) from None
    except openai.APIConnectionError as error:
        raise transport.connection_fault(error.__cause__ or error) from None
    except (ValueError, AttributeError):
        raise Fault("lost", "the reply is not in the format of the batch service") from None


class OpenAIBatches:
    max_requests = 50_000
    max_bytes = 190_000_000

    def __init__(self, generator: Generator, key: str | None) -> None:
        self._sdk = openai.OpenAI(
            **_options(generator, key),
            default_headers=_authorization(key),
            http_client=transport.plain_client(generator.base_url, _withheld(generator, key)),
        )

    def line(self, request: Request) -> Body:
        return {
            "custom_id": request.id,
            "method": "POST",
            "url": "/v1/chat/completions",
            "body": request.body,
        }

    @_faults()
    def upload(self, lines: bytes) -> str:
        return self._sdk.files.create(file=("requests.jsonl", lines), purpose="batch").id

    @_faults()
    def create(self, file: str, label: str) -> str:
        return self._sdk.batches.create(
            input_file_id=file,
            endpoint="/v1/chat/completions",
            completion_window="24h",
            metadata={"label": label},
        ).id

    @_faults()
    def find(self, file: str, label: str) -> str | None:
        newest = islice(self._sdk.batches.list(limit=100), 10_000)
        return next((job.id for job in newest if job.input_file_id == file), None)

    @_faults()
    def state(self, job: str) -> JobState:
        found = self._sdk.batches.retrieve(job)
        files = [file for file in (found.output_file_id, found.error_file_id) if file]
        if found.status != "failed":
            return JobState(found.status in ("completed", "expired", "cancelled"), files)
        errors = (found.errors and found.errors.data) or []
        message = "; ".join(f"{error.message} ({error.code})" for error in errors[:3]) or "no reason given"
        if any(error.code == "token_limit_exceeded" for error in errors):
            return JobState(True, files, Fault("limit", message))
        kind = fault(Reply(400, message)).kind
        return JobState(True, files, Fault("quota" if kind == "quota" else "setup", message))

    @_faults()
    def download(self, file: str) -> Iterable[str]:
        return self._sdk.files.content(file).content.decode(errors="replace").split("\n")

    def replies(self, line: Body) -> Iterator[tuple[str, Reply]]:
        if response := line.get("response"):
            yield line["custom_id"], Reply(response["status_code"], json.dumps(response["body"]))
        elif line["error"]["code"] not in ("batch_expired", "batch_cancelled"):
            passing = line["error"]["code"] in ("server_error", "request_timeout", "rate_limit_exceeded")
            yield line["custom_id"], Reply(500 if passing else 400, json.dumps(line))

    def close(self) -> None:
        self._sdk.close()
