"""The small files in ../shared/cases that need no model, each with its right result."""

import shlex

import pytest

POPE = "pope score pope_q.jsonl"
CASES = {
    "corpus prompts.txt": {"records": 7},
    "corpus inch-marks.tsv": {"records": 5},
    "corpus tokens.txt": {"records": 3},
    "corpus no_header.tsv": {"records": 2},
    "corpus list_cells.csv": {"records": 4},
    "corpus karpathy.json": {"records": 2},
    "corpus llava_chat.json": {"records": 1},
    "corpus titles.csv --role caption=title": {"records": 4},
    "corpus roles/vlmevalkit_captions.tsv": {"records": 2},
    "corpus roles/query_log.csv --role caption=query": {"records": 3},
    "corpus roles/id_space.txt": {"records": 3},
    "corpus roles/side_cars": {"records": 3},
    f"{POPE} pope_vlmevalkit.tsv": {"accuracy": 0.5},
    f"{POPE} pope_a_think.jsonl": {"accuracy": 1},
    f"{POPE} roles/pope_key_and_reply.jsonl --role reply=llava_says": {"accuracy": 0.5},
    f"{POPE} roles/pope_amber_ids.json": {"accuracy": 1},
    f"{POPE} roles/pope_echo.jsonl": {"accuracy": 1},
    f"{POPE} roles/pope_special_tokens.jsonl": {"accuracy": 1},
    f"{POPE} roles/pope_llava.jsonl": {"accuracy": 1},
    f"{POPE} roles/pope_mostly_empty.jsonl": {"accuracy": None},
    "pope score pope_lmms_q.jsonl pope_lmms_samples.jsonl": {"accuracy": 1},
    "mmmu score mmmu_tags.jsonl": {"correct": 6, "total": 6},
    "mmmu score mmmu_vlmevalkit.tsv": {"correct": 1, "total": 1},
    "mmmu score mmmu_letters_in_prose.jsonl": {"correct": 0, "total": 3},
    "mmmu score mmmu_open_any_number.jsonl": {"correct": 0, "total": 1},
    "mmmu score mmmu_model": {"correct": 1, "total": 1},
    "captions chair chair_captions.jsonl --objects chair_objects.jsonl": {"chair_i": 0, "chair_s": 0},
    "captions chair roles/coco_results.json --objects roles/coco_instances.json": {"chair_i": 0, "chair_s": 0},
    "captions chair roles/chair_german.jsonl --objects roles/chair_german_objects.jsonl": {"chair_i": None},
}


@pytest.mark.parametrize("command", CASES)
def test_each_gives_its_right_result(cli, shared, monkeypatch, command):
    monkeypatch.chdir(shared.parent / "cases")
    assert cli(*shlex.split(command)).items() >= CASES[command].items()
    if "--role" in command:
        without, _, role = command.partition(" --role ")
        assert f"--role {role}" in cli(*shlex.split(without), status=2)["error"]
