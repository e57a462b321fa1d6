import io
import json
import os
import shutil
from contextlib import redirect_stdout
from pathlib import Path

import pytest
from huggingface_hub import constants

from multimon_core.api import Multimon
from multimon_core.data import PARAPHRASES
from multimon_core.models.model_cache import ModelCache
from multimon_core.store.connection import Store
from multimon_core.store.sessions import open_session
from multimon_tui.cli import run
from multimon_tui.headless.output import print_result
from support.captioned import audit_flags, captions, draw_captioned, write_lines
from support.captions import CAPTIONS
from support.chat_server import ChatServer
from support.pictures import draw_pool
from support.processes import stop_worker

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def own_folders(tmp_path_factory):
    """No test reads the user's settings or keys, or writes to their folders. Only the model cache is shared."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HF_HUB_CACHE", constants.HF_HUB_CACHE)
        for name in ("CACHE", "CONFIG", "DATA"):
            patch.setenv(f"XDG_{name}_HOME", str(home / name.lower()))
        for name in list(os.environ):
            if name.startswith(("MULTIMON_", "OPENAI_")):
                patch.delenv(name)
        patch.setenv("MULTIMON_IDLE_MINUTES", "1")
        patch.setenv("MULTIMON_CLIP", "none")
        # Models stay loaded from test to test, as they do in the worker.
        model_cache = ModelCache()
        patch.setattr("multimon_core.jobs.runner.ModelCache", lambda: model_cache)
        # Embedding all the bundled paraphrases takes a minute.
        (home / "paraphrases.tsv").write_text("\n".join(PARAPHRASES.read_text().splitlines()[::10]))
        patch.setattr("multimon_core.pairs.scoring.calibration.PARAPHRASES", home / "paraphrases.tsv")
        yield


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the public test data is not in ../shared/data")
    return SHARED


@pytest.fixture
def db(tmp_path):
    yield tmp_path / "test.db"
    stop_worker(tmp_path / "test.db")


@pytest.fixture
def session(db):
    with Store(db) as store:
        yield open_session(store, "test")


@pytest.fixture
def multimon(db):
    with Multimon(db=db, llm="none") as opened:
        yield opened


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "captions.txt"
    path.write_text("\n".join(CAPTIONS))
    return path


@pytest.fixture(scope="session")
def scraped_db(tmp_path_factory, corpus, own_folders):
    """A real scrape with real models, sorted by edits."""
    path = tmp_path_factory.mktemp("scraped") / "scraped.db"
    with Multimon(db=path, llm="none") as opened:
        opened.scrape(corpus)
        opened.categorize()
    return path


@pytest.fixture
def scraped(scraped_db, db):
    shutil.copy(scraped_db, db)
    with Multimon(db=db) as opened:
        yield opened


@pytest.fixture(scope="session")
def drawn_pool(tmp_path_factory):
    return draw_pool(tmp_path_factory.mktemp("pool"))


@pytest.fixture(scope="session")
def indexed_db(tmp_path_factory, drawn_pool, own_folders):
    """24 drawn images, embedded by the real encoder."""
    path = tmp_path_factory.mktemp("indexed") / "indexed.db"
    with Multimon(db=path) as opened:
        opened.job("images-index", pool=[drawn_pool])
    return path


@pytest.fixture
def cli(db, capsys, monkeypatch):
    """Runs a command with --json, checks its exit status, and gives back the one object that it printed.

    The result also goes through the command's plain-text view, which must cope with it.
    """

    def print_both(result, as_json, show):
        if as_json:
            with redirect_stdout(io.StringIO()):
                show(result)
        print_result(result, as_json, show)

    monkeypatch.setattr("multimon_tui.headless.commands.print_result", print_both)

    def command(*arguments, status=0):
        capsys.readouterr()
        actual = run([*map(str, arguments), "--db", str(db), "--json"])
        output = capsys.readouterr()
        assert actual == status, output.err
        if status > 1:
            lines = [line for line in output.err.strip().splitlines() if not line.startswith("Read ")]
            assert 1 <= len(lines) <= 2, output.err
        return json.loads(output.out)

    return command


@pytest.fixture
def chat_server():
    with ChatServer() as server:
        yield server


@pytest.fixture(scope="session")
def captioned_folder(tmp_path_factory):
    return draw_captioned(tmp_path_factory.mktemp("captioned"))


@pytest.fixture
def captioned(captioned_folder, monkeypatch):
    """An audit in this process takes its vectors, which no encoder gave."""
    monkeypatch.setattr("multimon_core.captions.collection.check_against_images", lambda *_: None)
    return captioned_folder


@pytest.fixture
def audited(cli, captioned, tmp_path):
    """A captioner that sees handbags beside buses, and clocks beside kites. Gives the table's rows and the findings."""
    rows = captions(captioned, [("bus", "handbag", 0.9), ("kite", "clock", 0.6)])
    table = write_lines(tmp_path / "captions.jsonl", rows)
    return rows, cli("captions", "audit", table, *audit_flags(captioned), "--vlm", "none")["findings"]
