"""Joining a Ray cluster, or starting one that is private to this machine."""

import logging
import os
import re
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from evenhand.schemas.errors import InputError, Stopped

LOCAL = "local"
_ANSWER_SECONDS = 5
_ADDRESS = re.compile(r"local|auto|(ray://)?([\w.-]+|\[[\da-fA-F:.]+\]):\d{1,5}")


def address_of(ray: bool | str) -> str:
    address = (os.environ.get("RAY_ADDRESS") or LOCAL) if ray is True else str(ray)
    if not _ADDRESS.fullmatch(address):
        raise InputError(f'"{address}" is not a Ray address: give HOST:PORT, ray://HOST:PORT, auto or local')
    return address


@contextmanager
def private_node() -> Iterator[None]:
    """Ray nodes that start meanwhile listen on loopback and call no one.

    Ray has no setting for the second. Even with the dashboard and usage statistics off, it starts the
    dashboard's process, which asks the metadata services of three clouds where it is running.
    """
    from unittest.mock import patch

    from ray._private import ray_constants
    from ray._private.node import Node

    name = ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR
    before, os.environ[name] = os.environ.get(name), "0"
    try:
        with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False), patch.object(Node, "start_api_server"):
            yield
    finally:
        os.environ.pop(name, None)
        os.environ.update({name: before} if before else {})


def _check_answers(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    import grpc
    from ray._private.grpc_utils import init_grpc_channel
    from ray._private.services import canonicalize_bootstrap_address

    target = address.removeprefix("ray://")
    try:
        if target == address:
            target = canonicalize_bootstrap_address(address)
        with init_grpc_channel(target, [("grpc.enable_http_proxy", 0)]) as channel:
            grpc.channel_ready_future(channel).result(_ANSWER_SECONDS)
    except (grpc.FutureTimeoutError, ConnectionError):
        raise Stopped(
            f"no Ray cluster answers at {address}; check the address, or start the cluster"
        ) from None


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A running `RayTaskRunner`. A program that has already joined a cluster keeps it."""
    from unittest.mock import patch

    import ray
    from prefect_ray import RayTaskRunner

    # Given `address="auto"` itself, the runner would start a new cluster where it finds none.
    options = {"address": address, "logging_level": logging.ERROR, "log_to_driver": False}
    runner: Any = RayTaskRunner(init_kwargs=options)
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # Ray replaces the handler for good
            stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM) or signal.SIG_DFL)
        with ExitStack() as starting:
            starting.enter_context(patch.object(runner.logger, "disabled", True))
            if address == LOCAL:
                starting.enter_context(private_node())
            elif not ray.is_initialized():
                _check_answers(address)
            try:
                stack.enter_context(runner)
            except Exception as error:
                ray.shutdown()
                cause = str(error.__cause__ or error).strip().partition("\n")[0]
                outside = isinstance(error, ConnectionError) and address != LOCAL and "://" not in address
                hint = "; from outside it, use ray://HOST:10001" if outside else ""
                raise InputError(f"the Ray cluster at {address} cannot be used ({cause}){hint}") from None
        yield runner
