"""Requests and batch jobs through the `google-genai` SDK."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

import httpx2
from google import genai
from google.genai import errors, types

from evenhand.generators.providers import Body, Fault, JobState, Reply, transport
from evenhand.generators.providers.gemini import fault
from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Request

# In a batch's results, errors carry gRPC's codes. The rest of them count as faults of the server.
_HTTP_STATUS = {3: 400, 5: 404, 7: 403, 8: 429, 9: 400, 11: 400, 16: 401}


def _sdk(generator: Generator, key: str | None, fast: bool) -> genai.Client:
    withheld = () if key else ("x-goog-api-key",)
    base_url, version = generator.base_url, "v1"
    if re.search(r"-(latest|preview|exp)", str(generator.model)):
        version = "v1beta"
    if found := re.fullmatch(r"(.*)/(v1\w*)/?", base_url or ""):
        base_url, version = found.groups()
    options = types.HttpOptions(
        base_url=base_url,
        api_version=version,
        timeout=None if fast else int(transport.REPLY_SECONDS * 1000),
        httpx_client=transport.plain_client(base_url, withheld),
        httpx_async_client=transport.FastClient(withheld) if fast else None,
    )
    # The SDK takes the usual key, and a switch to Vertex AI, from the environment unless it is told.
    return genai.Client(vertexai=False, api_key=key or "none", http_options=options)


def _reply(error: errors.APIError) -> Reply:
    if isinstance(error.response, httpx2.Response):
        return transport.reply_of(error.response)
    return Reply(error.code, json.dumps(error.details))


class GeminiClient:
    def __init__(self, generator: Generator, key: str | None) -> None:
        # `generate_content` rewrites the body, and can send further billed requests of its own accord.
        self._api = _sdk(generator, key, fast=True)._api_client

    async def send(self, body: Body) -> Reply:
        try:
            reply = await self._api.async_request("post", f"{body['model']}:generateContent", dict(body))
        except errors.APIError as error:
            return _reply(error)
        except (ValueError, AttributeError):
            raise Fault("error", "an error reply that is not in Gemini's format") from None
        return Reply(200, reply.body or "")

    async def close(self) -> None:
        if client := self._api._async_httpx_client:
            await client.aclose()


@contextmanager
def _faults() -> Iterator[None]:
    try:
        yield
    except errors.APIError as error:
        raise fault(_reply(error)) from None
    except httpx2.HTTPError as error:
        raise transport.connection_fault(error) from None
    except (ValueError, LookupError):
        raise Fault("lost", "the reply is not in the format of the batch service") from None


class GeminiBatches:
    # The service takes 2 GB, but a job that expires returns nothing, and results are read into memory.
    max_requests = 50_000
    max_bytes = 190_000_000

    def __init__(self, generator: Generator, key: str | None) -> None:
        self._sdk = _sdk(generator, key, fast=False)
        self._model = str(generator.model)

    def line(self, request: Request) -> Body:
        return {"key": request.id, "request": request.body}

    @_faults()
    def upload(self, lines: bytes) -> str:
        return str(self._sdk.files.upload(file=io.BytesIO(lines), config={"mime_type": "jsonl"}).name)

    @_faults()
    def create(self, file: str, label: str) -> str:
        return str(self._sdk.batches.create(model=self._model, src=file, config={"display_name": label}).name)

    @_faults()
    def find(self, file: str, label: str) -> str | None:
        newest = islice(self._sdk.batches.list(config={"page_size": 100}), 10_000)
        return next((job.name for job in newest if job.display_name == label), None)

    @_faults()
    def state(self, job: str) -> JobState:
        found = self._sdk.batches.get(name=job)
        files = [found.dest.file_name] if found.dest and found.dest.file_name else []
        state = (found.state.value if found.state else "").partition("STATE_")[2]
        if state == "FAILED":
            # The SDK drops the reason, and a failed job costs nothing, so it is worth another.
            return JobState(True, files, Fault("error", f"the batch job {job} failed"))
        return JobState(state in ("SUCCEEDED", "PARTIALLY_SUCCEEDED", "CANCELLED", "EXPIRED"), files)

    @_faults()
    def download(self, file: str) -> Iterable[str]:
        return self._sdk.files.download(file=file).decode(errors="replace").split("\n")

    def replies(self, line: Body) -> Iterator[tuple[str, Reply]]:
        if line.get("response") is not None:
            yield line["key"], Reply(200, json.dumps(line["response"]))
        else:
            error = line.get("error") or line["status"]
            code = error.get("code", 500)
            yield line["key"], Reply(code if code >= 400 else _HTTP_STATUS.get(code, 500), json.dumps(error))

    def close(self) -> None:
        self._sdk.close()
