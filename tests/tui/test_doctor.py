import json

import pytest

from multimon_core.settings import settings_file
from support.chat_server import send, serving
from support.processes import Terminal
from support.seeded import seeded_clip


@pytest.fixture
def doctor(cli, tmp_path):
    """Every model is one on disk, so the hub is not asked."""
    folder = seeded_clip(tmp_path / "clip")[2]

    def checks(*flags, status=0):
        models = (word for role in ("encoder", "verifier", "reference", "fluency") for word in (f"--{role}", folder))
        found = cli("doctor", *models, "--llm", "none", *flags, status=status)["checks"]
        assert all(check["remedy"] for check in found if check["status"] != "ok")
        return {check["name"]: check for check in found}

    return checks


def failed(checks):
    return {name: check["detail"] for name, check in checks.items() if check["status"] == "failed"}


def test_a_sound_machine_passes(doctor):
    checks = doctor()
    assert {checks[name]["status"] for name in ("settings", "database", "cache", "device", "encoder", "llm")} == {"ok"}


def test_each_fault_is_named_and_the_other_checks_still_run(doctor, db, tmp_path):
    db.write_text("no database " * 100)
    weights = seeded_clip(tmp_path / "cut")[2] / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-100])
    found = failed(doctor("--device", "cuda:99", "--encoder", weights.parent, "--verifier", "./nowhere", status=1))
    causes = {"database": "not a database", "device": "not available", "encoder": "damaged", "verifier": "no weights"}
    assert found.keys() == causes.keys() and all(cause in found[name] for name, cause in causes.items())


def test_a_database_that_others_can_read_and_a_broken_settings_file(doctor, session, db, tmp_path, monkeypatch):
    db.chmod(0o644)
    assert "chmod 600" in doctor()["database"]["remedy"]
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setattr("multimon_tui.cli.doctor.check_machine", lambda _: ())
    settings_file().parent.mkdir()
    settings_file().write_text("seeed = 1")
    assert "no setting seeed" in failed(doctor(status=1))["settings"]


def test_a_model_that_is_missing_offline(doctor, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in failed(doctor("--encoder", "absent/model", status=1))["encoder"]


def test_the_language_models_server(doctor):
    status = 200
    with serving(lambda handler: send(handler, status, json.dumps({"data": [{"id": "big"}]}).encode())) as url:
        assert doctor("--llm", "openai:big", "--llm-url", url)["llm"]["status"] == "ok"
        assert "It lists: big" in doctor("--llm", "openai:bog", "--llm-url", url)["llm"]["remedy"]
        status = 401
        assert "MULTIMON_LLM_KEY" in doctor("--llm", "openai:big", "--llm-url", url, status=1)["llm"]["remedy"]


def test_a_real_terminal_that_is_too_small(db, tmp_path):
    models = (word for role in ("encoder", "verifier", "reference", "fluency") for word in (f"--{role}", "./none"))
    with Terminal(tmp_path, "doctor", *models, "--llm", "none", "--db", db, size=(70, 40), stay=True) as terminal:
        assert "70×40" in terminal.see("Make it at least 80×24.")
