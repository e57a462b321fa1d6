"""`export --where`, in every tool."""

import pytest

from multimon_core.api import Multimon
from multimon_core.tools import WITH_CASES
from support.captioned import read_lines
from support.made_up import fill
from support.pictures import fill_topic
from support.stored import restore


@pytest.mark.parametrize("tool", sorted(WITH_CASES.keys() - {"images"}))
def test_only_what_the_filter_lists_is_written(db, tmp_path, tool):
    with Multimon(db=restore(6, db)) as opened:
        first, *others = opened.cases(tool, "show:all")
        opened.label("keep" if tool in ("captions", "photos") else "off-topic", [first["id"]], by="reviewer")
        opened.export(tmp_path / "out.jsonl", everything=True, tool=tool, where="show:all by:reviewer")
    assert others and [row["id"] for row in read_lines(tmp_path / "out.jsonl")] == [first["id"]]


def test_a_filter_narrows_the_kept_pairs_unless_it_names_labels(multimon, cli, tmp_path):
    fill(multimon.session)
    buses, cars = ([pair["id"] for pair in multimon.pairs(word)] for word in ("bus", "car"))
    multimon.label("keep", [buses[0], cars[0]])
    multimon.label("reject", buses[1:3])

    def exported(query):
        cli("export", tmp_path / "out.jsonl", "--where", query)
        return {row["id"] for row in read_lines(tmp_path / "out.jsonl")}

    assert (exported("bus"), exported("-bus"), exported("label:reject")) == ({buses[0]}, {cars[0]}, set(buses[1:3]))
    assert "There is no filter" in cli("export", tmp_path / "out.jsonl", "--where", "lable:keep", status=2)["error"]


def test_images_are_narrowed_too(multimon, cli, tmp_path):
    multimon.label("fail", fill_topic(multimon.session, tmp_path))
    assert cli("images", "export", tmp_path / "set", "--where", "-red")["written"] == 2
