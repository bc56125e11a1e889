"""Human-versus-AI text datasets that are matched in length and formatting.

Each command is a function here. They load on first use, so that importing evenhand costs nothing.
"""

import os
from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Several libraries report usage unless told otherwise before they are imported.
os.environ.update(
    DO_NOT_TRACK="1",
    HF_HUB_DISABLE_TELEMETRY="1",
    ORT_DISABLE_TELEMETRY="1",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS="false",
    RAY_USAGE_STATS_ENABLED="0",
)

_HOMES = {
    "audit": "flows.audit",
    "bayes": "flows.bayes",
    "build": "flows.build",
    "demo": "flows.demo",
    "diff": "release.diff",
    "evaluate": "flows.evaluate",
    "export": "release.export",
    "init": "flows.init",
    "load": "release.read",
    "plan": "flows.plan",
    "readers": "flows.readers",
    "serve": "flows.serve",
    "topics": "flows.topics",
    "trace": "release.trace",
    "verify": "flows.verify",
    "CheckFailed": "schemas.errors",
    "EvenhandError": "schemas.errors",
    "InputError": "schemas.errors",
    "Stopped": "schemas.errors",
}
__all__ = list(_HOMES)

# `audit` names both a function and a subpackage. Python binds a subpackage to its parent only on the
# first import, so importing it here and unbinding it leaves the name to the function.
import_module("evenhand.audit")
del globals()["audit"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'evenhand' has no attribute {name!r}")
    return getattr(import_module(f"evenhand.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
