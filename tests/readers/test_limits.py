"""Past a limit, a small file that unpacks to a huge one is refused by a process that has little memory and time."""

import gzip
import resource
import struct
import subprocess
import zlib

import pytest

from support.processes import MULTIMON

MEMORY_BYTES, CPU_SECONDS = 400_000_000, 30


def swelling(unit, millions):
    return gzip.compress(unit * (1_000_000 // len(unit)), 9) * millions


def png_of(width, height):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(1000))) + chunk(b"IEND", b"")


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("line.txt.gz", lambda: swelling(b"a", 5000), "line of over"),
        ("quote.csv.gz", lambda: gzip.compress(b'id,text\n1,"') + swelling(b"a\n", 5000), "unclosed quote"),
        ("document.json.gz", lambda: swelling(b" ", 5000), "Use JSON Lines"),
        ("nested.jsonl", lambda: b"[" * 900_000, "nested too deeply"),
        ("number.jsonl", lambda: b'{"text": ' + b"9" * 900_000 + b"}", "endless number"),
        ("wide.png", lambda: png_of(60_000, 60_000), "pixels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_refusal_takes_little(db, tmp_path, monkeypatch, name, make, cause):
    (path := tmp_path / name).write_bytes(make())
    # Each thread of NumPy's reserves memory of its own.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    words = ["captions", "write", path, "--out", tmp_path / "out.csv"] if name.endswith(".png") else ["corpus", path]
    ran = subprocess.run([MULTIMON, *words, "--db", db], preexec_fn=capped, capture_output=True, text=True)
    assert (ran.returncode, cause in ran.stderr) == (2, True), ran.stderr


@pytest.mark.parametrize("command", ["chair", "audit"])
def test_too_many_captions_are_refused_before_any_model_s_library_is_loaded(db, tmp_path, monkeypatch, command):
    (path := tmp_path / "captions.jsonl.gz").write_bytes(swelling(b'{"image": "a", "caption": "A dog."}\n', 80))
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    words = "captions", command, path, "--objects", path, "--db", db
    ran = subprocess.run([MULTIMON, *words], preexec_fn=capped, capture_output=True, text=True)
    assert (ran.returncode, "over 2,000,000 captions" in ran.stderr) == (2, True), ran.stderr
