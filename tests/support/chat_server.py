"""Loopback servers: any handler, and one that speaks the chat protocol from a script."""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def serving(respond):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                respond(self)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def send(handler, status, body, length=None, headers=None):
    handler.send_response(status)
    handler.send_header("Content-Length", str(length or len(body)))
    handler.send_header("Content-Type", "application/json")
    for name, value in (headers or {"Retry-After-Ms": "1"}).items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(body)


def scripted_answer(request):
    """What a capable model might say to each bundled prompt."""
    prompt = request["messages"][-1]["content"]
    if "Name the general kinds" in prompt:
        kinds = [{"name": "Direction", "description": "Up or down."}, {"name": "Who", "description": "Man or woman."}]
        return f"```json\n{json.dumps(kinds)}\n```"
    if "Give every pair" in prompt:
        lines = re.findall(r"^(\d+)\. (.*)", prompt, re.MULTILINE)
        kind = lambda line: "Direction" if " up " in line else "Who" if "A man" in line else "other"  # noqa: E731
        return json.dumps([{"pair": int(number), "category": kind(line)} for number, line in lines])
    if match := re.search(r"Write (\d+) new pairs", prompt):
        texts = [f"Tram {request['seed'] % 9973}-{n} is going up the hill." for n in range(int(match[1]))]
        return json.dumps([{"a": text, "b": text.replace(" up ", " down ")} for text in texts])
    return "Yes."


class ChatServer:
    """`answer` gets the request, and returns the reply's text or a function that writes the whole response."""

    def __init__(self):
        self.answer = scripted_answer
        self.requests, self.keys = [], []
        self._serving = serving(self._respond)

    def __enter__(self):
        self.url = self._serving.__enter__() + "/v1"
        self.flags = ("--llm", "openai:scripted", "--llm-url", self.url)
        self.settings = {"llm": "openai:scripted", "llm_url": self.url}
        return self

    def __exit__(self, *error):
        self._serving.__exit__(*error)

    def prompts(self, containing):
        return [text for request in self.requests if containing in (text := request["messages"][-1]["content"])]

    def _respond(self, handler):
        request = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        self.requests.append(request)
        self.keys.append(handler.headers["Authorization"])
        answer = self.answer(request)
        if callable(answer):
            return answer(handler)
        choice = {"message": {"role": "assistant", "content": answer}, "finish_reason": "stop"}
        usage = {"prompt_tokens": len(json.dumps(request["messages"])) // 4, "completion_tokens": len(answer) // 4}
        return send(handler, 200, json.dumps({"choices": [choice], "usage": usage}).encode())
