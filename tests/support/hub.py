"""A model hub on loopback, which serves folders and lists the files that it was asked for."""

import hashlib
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

from huggingface_hub import constants, hf_api

from multimon_core.models import downloads

COMMIT = "c" * 40


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        repository, _, rest = unquote(urlsplit(self.path).path).strip("/").partition("/resolve/")
        folder, name = self.server.folders.get(repository), rest.partition("/")[2]
        found = folder is not None and (folder / name).is_file()
        body = (folder / name).read_bytes() if found else b"{}"
        self.server.asked.append(name)
        self.send_response(200 if found else 404)
        if not found and not self.server.is_mirror:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving_hub(monkeypatch, cache, folders, is_mirror=False):
    """Gives the list of files asked for. Afterwards the hub's address stays set, and nothing answers there.

    A mirror does not say why it answers 404.
    """
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.folders, server.is_mirror, server.asked = folders, is_mirror, []
    url = f"http://127.0.0.1:{server.server_port}"
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(hf_api.api, "endpoint", url)
    # transformers keeps a client of its own, with the address that it first saw.
    monkeypatch.setattr("transformers.utils.hub._hf_api", None)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setenv("HF_ENDPOINT", url)
    # An answer of its own, so that no other test inherits what is learnt of this hub.
    monkeypatch.setattr(downloads, "_hub_answers", lambda _: server.socket.fileno() >= 0)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server.asked
    finally:
        server.shutdown()
        server.server_close()
