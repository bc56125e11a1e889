"""The failures that providers and local servers are known for, as they come over the wire."""

from evenhand.schemas.errors import InputError, Stopped
from tests.standin import DROP, Raw


def _openai(status, type=None, code=None, message="The cause.", **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(status, {"error": {"message": message, "type": type, "param": None, "code": code}}, headers)


def _gemini(code, status, *details, message="The cause."):
    return Raw(code, {"error": {"code": code, "message": message, "status": status, "details": details}})


def _detail(kind, **fields):
    return {"@type": f"type.googleapis.com/google.rpc.{kind}", **fields}


def _quota(*periods):
    violations = [{"quotaId": f"GenerateRequests{period}PerProjectPerModel"} for period in periods]
    return _detail("QuotaFailure", violations=violations), _detail("RetryInfo", retryDelay="0.01s")


_ANYWHERE = [
    DROP,
    Raw(200, "<html>Sign in</html>"),
    Raw(200, '{"choices": [{"mess'),
    Raw(200, {"wrong": "shape"}),
    Raw(200, "[]"),
    Raw(200, ""),
    Raw(408),
    Raw(409),
    Raw(500, "[]"),
    Raw(502, "<html>Bad gateway</html>"),
    Raw(504),
    Raw(529),
]

PASSING = {
    "openai": [
        *_ANYWHERE,
        Raw(200, {"choices": None}),
        Raw(200, {"choices": []}),
        _openai(429, "requests", "rate_limit_exceeded", retry_after_ms="10"),
        _openai(429, "tokens", "rate_limit_exceeded", x_ratelimit_limit_tokens="-1"),
        _openai(429, code="slow_down", retry_after="Wed, 21 Oct 2015 07:28:00 GMT"),
        _openai(503, code="server_is_overloaded"),
        _openai(503, "unavailable_error", 503),
    ],
    "gemini": [
        *_ANYWHERE,
        _gemini(429, "RESOURCE_EXHAUSTED", *_quota("PerMinute")),
        _gemini(429, "RESOURCE_EXHAUSTED"),
        _gemini(500, "INTERNAL"),
        _gemini(503, "UNAVAILABLE"),
    ],
}

FAILING_THE_ROW = {
    "openai": [
        _openai(400, "invalid_request_error", "context_length_exceeded"),
        _openai(400, "invalid_request_error", "invalid_prompt"),
        _openai(429, "tokens", "rate_limit_exceeded", "Request too large for this model."),
        _openai(400, "exceed_context_size_error", 400),
        _openai(400, "BadRequestError", 400),
        Raw(400, {"object": "error", "message": "The maximum context length is 4096 tokens.", "code": 400}),
    ],
    "gemini": [
        _gemini(400, "INVALID_ARGUMENT", message="The input token count exceeds the maximum."),
        _gemini(400, "INVALID_ARGUMENT"),
    ],
}

ENDING_THE_RUN = [
    ("openai", _openai(401, code="invalid_api_key"), InputError),
    ("openai", _openai(403), InputError),
    ("openai", _openai(404, code="model_not_found"), InputError),
    ("openai", _openai(400, code="unsupported_parameter"), InputError),
    ("openai", _openai(429, "insufficient_quota"), Stopped),
    ("openai", _openai(429, code="credit_balance_exhausted"), Stopped),
    ("openai", _openai(429, code="project_spend_limit_exceeded"), Stopped),
    ("openai", _openai(429, code="organization_usage_limit_exceeded"), Stopped),
    ("openai", _openai(429, "billing_not_active", "billing_not_active"), Stopped),
    ("openai", _openai(429, retry_after="86400"), Stopped),
    ("gemini", _gemini(400, "INVALID_ARGUMENT", _detail("ErrorInfo", reason="API_KEY_INVALID")), InputError),
    ("gemini", _gemini(404, "NOT_FOUND"), InputError),
    ("gemini", _gemini(429, "RESOURCE_EXHAUSTED", *_quota("PerMinute", "PerDay")), Stopped),
]
