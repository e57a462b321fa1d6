"""Real processes: the worker, and the app in tmux."""

import shlex
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from multimon_core.jobs import queue
from multimon_core.jobs.runner import Runner
from multimon_core.tools import JOB_KINDS

MULTIMON = str(Path(sys.executable).with_name("multimon"))


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def processes_with(*words):
    return [
        p for p in psutil.process_iter(["cmdline"]) if all(str(word) in (p.info["cmdline"] or ()) for word in words)
    ]


def workers(db):
    return processes_with("multimon_core.jobs.worker", db)


def stop_worker(db):
    for worker in workers(db):
        with suppress(psutil.NoSuchProcess):
            worker.kill()
    wait_for(lambda: not workers(db))


def enqueue(session, name, arguments, settings, **columns):
    kind = JOB_KINDS[name]
    return queue.create_job(session, kind, kind.arguments.from_keywords(arguments), settings, **columns)


def work_off(session):
    """What the worker would do."""
    for job in queue.waiting_for_worker(session.store):
        Runner(session.store, JOB_KINDS).execute(job.id)


class Terminal:
    """The app under a tmux server of its own."""

    def __init__(self, folder, *arguments, size=(80, 24), environment=(), stay=False):
        if not shutil.which("tmux"):
            pytest.skip("tmux is not installed")
        self._socket = f"multimon-test-{free_port()}"
        command = shlex.join(["env", *environment, MULTIMON, *map(str, arguments)])
        self._tmux(
            "new",
            "-d",
            "-x",
            str(size[0]),
            "-y",
            str(size[1]),
            "-c",
            str(folder),
            f"{command}; cat" if stay else f"exec {command}",
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.hang_up()

    def hang_up(self):
        self._tmux("kill-server")

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def screen(self):
        return self._tmux("capture-pane", "-p")

    def title(self):
        return self._tmux("display", "-p", "#{pane_title}")

    def see(self, text, seconds=120):
        try:
            return wait_for(lambda: text in (screen := self.screen()) and screen, seconds)
        except AssertionError:
            pytest.fail(f"{text!r} never appeared on:\n{self.screen()}")

    def _tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-L", self._socket, *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8").stdout
