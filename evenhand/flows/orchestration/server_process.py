"""A dataset's own Prefect server. It prints the address of its API once it is up."""

import os
import socket
import sys

from evenhand.flows.orchestration.children import end_with_parent


def _listen(host: str, port: int) -> socket.socket:
    """On the port of last time if that is free, so that a bookmark keeps working."""
    try:
        return socket.create_server((host, port))
    except OSError:
        return socket.create_server((host, 0))


def main(host: str, port: int) -> None:
    end_with_parent()
    listener = _listen(host, port)
    origin = f"http://{host}:{listener.getsockname()[1]}"
    # By default any page in the user's browser could read and drive the API.
    os.environ.update(PREFECT_SERVER_UI_API_URL="/api", PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS=origin)

    import uvicorn
    from prefect.server.api import collections
    from prefect.server.api.server import create_app

    # The UI has the server fetch these catalogues from GitHub. With no address it uses the copies that it ships.
    collections.KNOWN_VIEWS.update(dict.fromkeys(collections.KNOWN_VIEWS, ""))

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            if self.started:
                print(f"{origin}/api", flush=True)

    config = uvicorn.Config(create_app(final=True), log_config=None, timeout_graceful_shutdown=3)
    Server(config).run([listener])


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
