"""An S3-compatible server on loopback: moto, behind a gate that checks the key and can be made to fail."""

import logging
import threading
from contextlib import contextmanager

import s3fs
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug import Request, Response
from werkzeug.serving import make_server

KEY, SECRET = "made-up-key", "made/up+secret"


def refusal(status, code):
    return Response(f"<Error><Code>{code}</Code><Message>No.</Message></Error>", status, mimetype="text/xml")


class Storage:
    def __init__(self):
        self.gate = lambda request: None  # may wait, or return a response in place of moto's
        self.log = []  # the method and path of each request that moto served
        self.url = ""
        self._moto = create_backend_app("s3")
        self._one = threading.Lock()  # S3's conditional writes are atomic, and moto's are not

    def __call__(self, environ, start_response):
        request = Request(environ)
        known = f"Credential={KEY}/" in request.headers.get("Authorization", "")
        if not (response := self.gate(request) if known else refusal(403, "InvalidAccessKeyId")):
            with self._one:
                response = Response.from_app(self._moto, environ, buffered=True)
                self.log.append((request.method, request.path))
        return response(environ, start_response)

    def environment(self, folder):
        """Nothing of the user's own AWS settings, and no look at an instance's metadata."""
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ENDPOINT_URL_S3": self.url,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(folder / "none"),
            "AWS_SHARED_CREDENTIALS_FILE": str(folder / "none"),
            "AWS_MAX_ATTEMPTS": "1",
            "NO_PROXY": "127.0.0.1",
        }


@contextmanager
def storage_server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    storage = Storage()
    server = make_server("127.0.0.1", 0, storage, threaded=True)
    storage.url = f"http://127.0.0.1:{server.port}"
    thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
    thread.start()
    try:
        yield storage
    finally:
        s3fs.S3FileSystem.clear_instance_cache()
        server.shutdown()
        thread.join()
