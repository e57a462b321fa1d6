"""A real Ray cluster on loopback."""

import os
import secrets
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from support.processes import free_port

# For the cluster and for whoever joins it: loopback only, with a token of its own.
RAY_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
}


@contextmanager
def ray_cluster(gpus=0):
    """Gives its address and its first process. Ray hands out the GPUs' numbers without looking for them."""
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="ray") as home:
        # Without this file Ray asks the clouds' metadata services where it runs, even with its statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        command = [
            *(Path(sys.executable).with_name("ray"), "start", "--head", "--block", f"--port={port}"),
            *("--node-ip-address=127.0.0.1", "--num-cpus=2", f"--num-gpus={gpus}", "--include-dashboard=false"),
            *(f"--temp-dir={home}", "--object-store-memory=300000000"),
        ]
        log = Path(home, "start.log")
        with log.open("w") as output:
            environment = os.environ | RAY_ENVIRONMENT | {"HOME": home, "PYTHONUNBUFFERED": "1"}
            head = psutil.Popen(command, env=environment, stdout=output, stderr=subprocess.STDOUT)
        try:
            deadline = time.monotonic() + 90
            while "Ray runtime started" not in log.read_text():
                assert head.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.2)
            yield f"127.0.0.1:{port}", head
        finally:
            with suppress(psutil.Error):
                processes = [*head.children(recursive=True), head]
                for process in processes:
                    with suppress(psutil.Error):
                        process.kill()
                psutil.wait_procs(processes, timeout=3)


def busy_workers(head):
    workers = []
    for process in head.children(recursive=True):
        with suppress(psutil.Error):
            if "".join(process.cmdline()[:1]).startswith("ray::_do_task"):
                workers.append(process)
    return workers
