"""How fast `pope ask` gets through its questions on a slow loopback server, against four requests at a time."""

import argparse
import json
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from common import describe_hardware, fastest
from PIL import Image

from multimon_core.api import Multimon


class SlowServer(ThreadingHTTPServer):
    """It says yes after a wait, and 429 to any request beyond its capacity."""

    request_queue_size = 1024

    def __init__(self, latency: float, capacity: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.latency, self.places = latency, threading.Semaphore(capacity)
        self.statuses: list[int] = []


class Handler(BaseHTTPRequestHandler):
    server: SlowServer

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        status, body = 429, b"{}"
        if self.server.places.acquire(blocking=False):
            time.sleep(self.server.latency)
            self.server.places.release()
            status, body = 200, b'{"choices": [{"message": {"content": "Yes."}, "finish_reason": "stop"}]}'
        self.server.statuses.append(status)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def ask(count: int, latency: float, capacity: int, **settings: int) -> tuple[float, int]:
    """The seconds that it takes, and how many requests were turned away."""
    with tempfile.TemporaryDirectory() as name, SlowServer(latency, capacity) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        folder, url = Path(name), f"http://127.0.0.1:{server.server_port}/v1"
        # POPE asks six questions about each image.
        for number in range(0, count, 6):
            Image.new("RGB", (640, 480), (number % 256, 0, 0)).save(folder / f"{number // 6}.jpg")
        rows = ({"image": f"{n // 6}.jpg", "text": f"Is there a bus {n}?", "label": "yes"} for n in range(count))
        (folder / "q.jsonl").write_text("\n".join(map(json.dumps, rows)))
        with Multimon(db=folder / "b.db", model="openai:slow", model_url=url, **settings) as multimon:
            seconds, result = fastest(lambda: multimon.job("pope-ask", questions=str(folder / "q.jsonl")))
        server.shutdown()
    assert (result["questions"], result["accuracy"]) == (count, 1)
    return seconds, server.statuses.count(429)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=600, help="how many questions")
    parser.add_argument("--latency", type=float, default=2.0, help="the seconds that the server takes for each")
    arguments = parser.parse_args()
    describe_hardware()
    # The first job imports the libraries.
    ask(1, 0, 1)
    runs = {
        "4 in flight": ask(arguments.count, arguments.latency, 1000, in_flight=4),
        "the default": ask(arguments.count, arguments.latency, 1000),
        "the default, on a server that takes 16": ask(arguments.count, arguments.latency, 16),
    }
    baseline, _ = runs["4 in flight"]
    for name, (seconds, refused) in runs.items():
        rate = arguments.count / seconds
        print(f"{name:40} {seconds:6.1f} s {rate:5.1f} a second {baseline / seconds:5.1f}x {refused:4} times 429")


if __name__ == "__main__":
    main()
