"""Labels and undo belong to a person."""

import subprocess

import pytest
from sklearn.metrics import cohen_kappa_score

from multimon_core.api import Multimon
from multimon_core.errors import InputError
from multimon_core.tools import WITH_CASES
from multimon_core.triage import actions
from support.processes import MULTIMON
from support.stored import restore


@pytest.fixture
def two(db):
    """Two people in a session of the release, and the ids of its unlabelled pairs."""
    with Multimon(db=restore(4, db), analyst="first") as first, Multimon(db=db, analyst="second") as second:
        yield first, second, [pair["id"] for pair in first.pairs("label:none")]


def standing(opened, case_id):
    (pair,) = (pair for pair in opened.pairs("show:all") if pair["id"] == case_id)
    return pair["label"], pair["labelled_by"]


def ids_of(opened, query):
    return {pair["id"] for pair in opened.pairs(query)}


def test_undo_takes_back_only_one_s_own_label(two):
    first, second, (one, other, *_) = two
    first.label("keep", [one])
    second.label("reject", [other])
    assert actions.undo(first.session).first_case == one
    assert [standing(first, one), standing(first, other)] == [(None, None), ("reject", "second")]
    second.label("keep", [other])
    assert actions.redo(first.session).description == "keep 1"
    assert standing(first, one) == ("keep", "first")


def test_a_second_opinion_stands_beside_the_first(two):
    first, second, (one, *_) = two
    first.label("keep", [one])
    second.label("reject", [one])
    assert standing(first, one) == ("reject", "second")
    assert ids_of(first, "label:disputed") == ids_of(first, "by:first") == {one}
    assert first.agreement()["disagreements"] == [
        {"id": one, "tool": "pairs", "labels": {"first": "keep", "second": "reject"}}
    ]
    first.label("off-topic", [one])
    actions.undo(first.session)
    assert standing(first, one) == ("reject", "second")
    second.label("clear", [one])
    assert standing(first, one) == ("keep", "first")
    actions.undo(second.session)
    actions.undo(first.session)
    assert (standing(first, one), ids_of(first, "label:disputed")) == (("reject", "second"), set())


def test_undo_leaves_a_note_that_somebody_wrote_over(two):
    first, second, (one, *_) = two
    actions.set_note(first.session, [one], "mine")
    actions.set_note(second.session, [one], "theirs")
    actions.undo(first.session)
    assert ids_of(first, "theirs") == {one}


@pytest.mark.parametrize("terminal", [4242, 0], ids=["login", "container"])
def test_a_script_without_a_name_takes_back_what_it_gave_on_anybody_s_behalf(two, cli, monkeypatch, terminal):
    monkeypatch.setattr("os.getsid", lambda _: terminal)
    first, _, (one, other, *_) = two
    cli("label", "keep", one, "--by", "third")
    first.label("keep", [other])
    assert cli("undo")["undone"] == "keep 1"
    assert [standing(first, one), standing(first, other)] == [(None, None), ("keep", "first")]
    cli("undo", "--by", "first")
    assert standing(first, other) == (None, None)
    cli("label", "keep", one, "--by", "third")
    cli("label", "clear", one, "--by", "third")
    assert standing(first, one) == (None, None)


def test_clearing_with_no_name_leaves_everybody_else_s_labels(two, cli):
    first, second, (one, other, *_) = two
    first.label("keep", [one, other])
    second.label("reject", [one], by="true class")
    cli("label", "off-topic", one)
    assert cli("label", "clear", one, other) == {"labelled": 1}
    assert [standing(first, one), standing(first, other)] == [("reject", "true class"), ("keep", "first")]
    assert cli("label", "clear", one, other) == {"labelled": 0}
    assert cli("undo")["undone"] == "clear 2"
    assert standing(first, one) == ("off-topic", "analyst")


def test_undo_with_no_name_leaves_what_was_labelled_in_another_terminal(two, cli, db):
    first, _, (one, other, *_) = two
    cli("label", "keep", other)
    command = [MULTIMON, "label", "reject", str(one), "--by", "Ann", "--db", db, "--session", first.session.name]
    subprocess.run(command, check=True, start_new_session=True, capture_output=True)
    assert cli("undo")["undone"] == "keep 1"
    assert standing(first, one) == ("reject", "Ann")


@pytest.mark.parametrize(("name", "respelt"), [("Ann", "ann"), ("Zoë", "ZOE\u0308")])
def test_a_name_is_one_person_however_it_is_spelt(two, cli, name, respelt):
    first, _, (one, other, *_) = two
    cli("label", "keep", one, other, "--by", name)
    cli("label", "reject", one, "--by", respelt)
    assert standing(first, one) == ("reject", name)
    assert first.agreement() == {"agreement": [], "disagreements": []}
    assert ids_of(first, f"by:{respelt}") == {one, other}
    cli("undo", "--by", name)
    assert standing(first, one) == ("keep", name)
    cli("label", "clear", one, "--by", respelt)
    assert standing(first, one) == (None, None)


def test_two_spellings_that_a_release_stored_are_one_person(two, cli):
    first, second, (one, other, *_) = two
    second.label("keep", [one, other])
    for stand_in, label, ids in (("x", "reject", [one]), ("y", "keep", [one]), ("x", "keep", [other])):
        first.label(label, ids, by=stand_in)
    for table in ("opinions", "cases"):
        for stand_in, name in (("x", "Ann"), ("y", "ann")):
            first.store.execute(f"UPDATE {table} SET labelled_by = ? WHERE labelled_by = ?", [name, stand_in])
    (agreement,) = first.agreement()["agreement"]
    assert (agreement["a"].lower(), agreement["b"], agreement["n"], agreement["rate"]) == ("ann", "second", 2, 1)
    assert ids_of(first, "label:disputed") == set()
    assert WITH_CASES["pairs"].cases.get(first.session, [one])[0].other_labels == {"second": "keep"}
    cli("label", "clear", one, "--by", "ANN")
    assert standing(first, one) == ("keep", "second")


def test_the_environment_names_the_analyst(two, cli, monkeypatch):
    first, _, (one, *_) = two
    monkeypatch.setenv("MULTIMON_ANALYST", "third")
    cli("label", "keep", one)
    assert standing(first, one) == ("keep", "third")


def test_the_agreement_is_in_the_report_and_survives_a_copy(two, cli, tmp_path):
    first, second, ids = two
    given = ["keep", "keep", "keep", "reject", "reject"], ["keep", "keep", "reject", "reject", "reject"]
    for opened, labels in zip((first, second), given, strict=True):
        for case_id, label in zip(ids, labels, strict=False):
            opened.label(label, [case_id])
    (agreement,) = cli("agreement")["agreement"]
    assert (agreement["n"], agreement["rate"]) == (5, 0.8)
    assert agreement["kappa"] == pytest.approx(cohen_kappa_score(*given))
    cli("export", tmp_path / "report.html")
    assert "first and second</td>" in (tmp_path / "report.html").read_text()
    cli("sessions", "copy", "driving", "again")
    assert cli("agreement", "--session", "again")["agreement"] == [agreement]


def test_the_release_s_steps_can_still_be_undone_and_redone(two):
    first, _, _ = two
    before = first.pairs("show:all")
    steps = 0
    while actions.undo(first.session):
        steps += 1
    assert steps > 3 and not first.pairs("label:any")
    for _ in range(steps):
        actions.redo(first.session)
    assert first.pairs("show:all") == before


@pytest.mark.parametrize("term", ["stairs", '"up the"', "label:keep", "by:analyst", "cos>0.99", "category:Who"])
def test_a_negated_term_lists_the_rest(two, term):
    first, _, _ = two
    with_it, without = ids_of(first, f"show:all {term}"), ids_of(first, f"show:all -{term}")
    assert with_it and without
    assert without == ids_of(first, "show:all") - with_it


def test_an_order_cannot_be_negated(two):
    with pytest.raises(InputError, match="cannot be negated"):
        two[0].pairs("-sort:best")
