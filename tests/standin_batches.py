"""The stand-in's batch services. A job does its work when it is created, and reports it when it ends."""

import json
import re
from dataclasses import dataclass
from email import message_from_bytes


@dataclass
class Job:
    name: str
    label: str
    file: str
    size: int
    ending: str
    output: str | None = None
    errors: str | None = None


class BatchService:
    def __init__(self, server):
        self.server = server
        self.files = {}
        self.jobs = []
        self.headers = []
        self.running = False  # while true, no job ends
        self.endings = []  # for the next jobs: completed, expired (halfway), queue_full or invalid
        self.drop_creations = 0  # create this many jobs without saying so

    def _store(self, content):
        name = f"f{len(self.files)}"
        self.files[name] = content
        return name

    def _lines(self, rows):
        # Neither service keeps the order.
        return self._store("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows[::-1]))

    def _create(self, provider, model, file, label, headers):
        lines = [json.loads(line) for line in self.files[file].split("\n") if line]
        ending = self.endings.pop(0) if self.endings else "completed"
        job = Job(f"b{len(self.jobs)}", label, file, len(lines), ending)
        self.jobs.append(job)
        reached = {"completed": len(lines), "expired": len(lines) // 2 if provider == "openai" else 0}
        good, bad = [], []
        for line in lines[: reached.get(ending, 0)]:
            body = line.get("body") or line["request"]
            raw = self.server.respond(provider, model or body["model"], body, headers, batch=True)
            if not hasattr(raw, "status"):
                continue
            if provider == "gemini":
                good.append(
                    {"key": line["key"], **({"response": raw.body} if raw.status == 200 else raw.body)}
                )
            else:
                response = {"status_code": raw.status, "body": raw.body}
                row = {"custom_id": line["custom_id"], "response": response, "error": None}
                (good if raw.status == 200 else bad).append(row)
        if (provider, ending) == ("openai", "expired"):
            late = {"response": None, "error": {"code": "batch_expired", "message": "Out of time."}}
            bad += [{"custom_id": line["custom_id"], **late} for line in lines[reached[ending] :]]
        job.output = self._lines(good) if good else None
        job.errors = self._lines(bad) if bad else None
        if self.drop_creations:
            self.drop_creations -= 1
            return None
        return 200, self._describe(provider, job, running=True)

    def _describe(self, provider, job, running):
        if provider == "gemini":
            state = {"completed": "SUCCEEDED", "expired": "EXPIRED"}.get(job.ending, "FAILED")
            facts = {"displayName": job.label, "state": f"BATCH_STATE_{'RUNNING' if running else state}"}
            if job.output and not running:
                facts["output"] = {"responsesFile": f"files/{job.output}"}
            failure = {"error": {"code": 3, "message": "Bad line."}} if job.ending == "invalid" else {}
            return {"name": f"batches/{job.name}", "metadata": facts, **failure}
        facts = {
            "id": job.name,
            "object": "batch",
            "input_file_id": job.file,
            "metadata": {"label": job.label},
        }
        if running:
            return facts | {"status": "in_progress"}
        if code := {"queue_full": "token_limit_exceeded", "invalid": "invalid_request"}.get(job.ending):
            return facts | {"status": "failed", "errors": {"data": [{"code": code, "message": "Bad line."}]}}
        return facts | {"status": job.ending, "output_file_id": job.output, "error_file_id": job.errors}

    async def handle(self, request, headers):
        """Returns a status, a body and perhaps headers, or None to drop the connection."""
        self.headers.append(headers)
        provider = "gemini" if "x-goog-api-client" in headers else "openai"
        route = f"{request.method} {request.path}"
        content = await request.content.read()
        if route == "POST /v1/files":
            form = message_from_bytes(f"Content-Type: {headers['content-type']}\n\n".encode() + content)
            (part,) = (part for part in form.get_payload() if part.get_filename())
            return 200, {"id": self._store(part.get_payload(decode=True).decode()), "object": "file"}
        if route == "POST /upload/v1/files":
            return 200, {}, {"x-goog-upload-url": f"{self.server.url}/chunks/{self._store('')}"}
        if found := re.fullmatch(r"POST /chunks/(\w+)", route):
            self.files[found[1]] += content.decode()
            status = "final" if "finalize" in headers["x-goog-upload-command"] else "active"
            return 200, {"file": {"name": f"files/{found[1]}"}}, {"x-goog-upload-status": status}
        if route == "POST /v1/batches":
            body = json.loads(content)
            return self._create(provider, None, body["input_file_id"], body["metadata"]["label"], headers)
        if found := re.fullmatch(r"POST /v1/models/(.+):batchGenerateContent", route):
            body = json.loads(content)["batch"]
            file = body["inputConfig"]["fileName"].removeprefix("files/")
            return self._create(provider, found[1], file, body["displayName"], headers)
        if route == "GET /v1/batches":
            jobs = [self._describe(provider, job, self.running) for job in reversed(self.jobs)]
            return 200, {"operations": jobs} if provider == "gemini" else {"data": jobs, "has_more": False}
        if found := re.fullmatch(r"GET /v1/batches/b(\d+)", route):
            if int(found[1]) < len(self.jobs):
                return 200, self._describe(provider, self.jobs[int(found[1])], self.running)
        elif (found := re.fullmatch(r"GET /v1/files/(\w+)(/content|:download)", route)) and found[
            1
        ] in self.files:
            return 200, self.files[found[1]]
        return 404, {"error": {"code": 404, "message": f"Nothing at {request.path}."}}
