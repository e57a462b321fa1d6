import json
import statistics

import pytest
from scipy import stats

from multimon_core.compute.stats import mean_interval
from multimon_core.pairs.categories import (
    CategoryKind,
    categories_json,
    control_json,
    find_category,
    mean_severity,
    standing_category,
)
from multimon_core.pairs.labelling import curation
from multimon_core.pairs.pair import NAME
from multimon_core.pairs.queries import reapply_thresholds, save_pairs
from multimon_core.pairs.scoring.severity import severity
from multimon_core.store.findings import add_finding
from multimon_core.store.sessions import copy_session
from multimon_core.triage import actions
from support.made_up import pair

FIGURE = ("severity", "severity_low", "severity_high", "size")


@pytest.mark.parametrize(
    ("cosine", "swaps", "expected"),
    [(0.99, [0.8, 1.0], 0.9), (0.999, [0.99], 0.9), (0.8, [0.9], 0), (1, [1], 1), (0.9, [1], 0), (0.9, [], None)],
)
def test_severity_is_a_ratio_of_moves(cosine, swaps, expected):
    assert severity(cosine, swaps) == pytest.approx(expected)


@pytest.mark.parametrize("n", [2, 5, 6, 40])
def test_the_interval_is_student_s(n):
    values = [0.5 + 0.01 * (number % 3) for number in range(n)]
    low, high = stats.t.interval(0.95, n - 1, statistics.mean(values), stats.sem(values))
    expected = {"low": low, "high": high, "n": n}
    assert mean_interval(n, sum(values), sum(v * v for v in values)) == pytest.approx(expected, abs=1e-4)


def test_a_figure_counts_only_pairs_known_to_differ_and_follows_every_change(session):
    def figure(of=session):
        side = find_category(of, "Side").as_json()
        return pytest.approx(side["severity"]), *(side[name] for name in ("differing", "unjudged", "rejected", "n"))

    side = add_finding(session, NAME, "Side", "", "test")
    scores = [(0.9, 0.9), (0.7, 0.9), (0.2, 0.1)]
    written = [
        pair(f"left {n}", f"right {n}", severity=own, different=different, source="edits", finding_id=side)
        for n, (own, different) in enumerate(scores)
    ]
    _, second, doubtful = save_pairs(session, written)
    assert figure() == (0.8, 2, 1, 0, 3)
    actions.set_label(session, [second], "reject")
    assert figure() == (0.9, 1, 1, 1, 2)
    actions.set_label(session, [doubtful], "keep")
    assert figure() == figure(copy_session(session, "twin")) == (0.55, 2, 0, 1, 2)
    actions.undo(session)
    actions.undo(session)
    reapply_thresholds(session, 0.88, 0.05)
    assert figure() == (0.6, 3, 0, 0, 3)
    curation.add(session, "Split", "", [doubtful])
    assert figure() == (0.8, 2, 0, 0, 2)


def test_a_half_is_rounded_alike_in_the_store_and_outside_it(session):
    side = add_finding(session, NAME, "Side", "", "test")
    save_pairs(session, [pair("left", "right", severity=0.03125, finding_id=side)])
    assert find_category(session, side).counts.severity == mean_severity([0.03125])


def test_equal_severities_have_one_mean_whatever_their_count():
    assert {mean_severity([0.8] * count)["severity"] for count in range(1, 50)} == {0.8}


def test_probes_and_controls_need_no_verdict_and_a_probe_stands_by_its_match(session):
    names = {"negation": 0.5, "side": 0.9, "tense (probe)": 0.99, "negation (probe)": 0.95}
    for name, own in names.items():
        is_probe = name.endswith("(probe)")
        category = add_finding(session, NAME, name, "", "test", CategoryKind.PROBE if is_probe else CategoryKind.FOUND)
        fields = {"source": "probe", "different": 0.1} if is_probe else {}
        save_pairs(session, [pair(name, "other", severity=own, finding_id=category, **fields)])
    control = standing_category(session, CategoryKind.CONTROL)
    save_pairs(session, [pair("a bus", "a pear", different=0.1, severity=0.1, source="edits", finding_id=control)])
    listed = [(one["name"], one["severity"], one["colliding"]) for one in categories_json(session)]
    assert listed == [(name, names[name], 1) for name in ("side", "negation", "negation (probe)", "tense (probe)")]
    assert control_json(session)["severity"] == 0.1


def test_a_real_encoder_is_blind_to_sides_and_not_to_things(multimon):
    pairs = [
        ["A dog sits on the left of a sofa.", "A dog sits on the right of a sofa."],
        ["A dog sits on a sofa.", "A tractor sits on a sofa."],
        ["A dog sits on the right of a sofa.", "A dog sits on the left of a sofa."],
    ]
    side, thing, reversed_side = (one["severity"] for one in multimon.score(pairs)["pairs"])
    assert side > 0.75 and thing < 0.35
    assert reversed_side == pytest.approx(side)


def test_one_figure_in_the_list_the_comparison_and_the_manifest_also_for_older_pairs(scraped, cli, tmp_path):
    before = {one["id"]: one["severity"] for one in scraped.pairs()}
    scraped.store.execute("UPDATE pairs SET severity = NULL")
    assert {one["severity"] for one in scraped.categories()} == {None}
    cli("calibrate")
    assert {one["id"]: one["severity"] for one in scraped.pairs()} == pytest.approx(before, abs=1e-4)

    cli("label", "reject", min(before))
    cli("export", tmp_path / "set.html", "--all")
    exported = json.loads((tmp_path / "set.html.manifest.json").read_text())["categories"]
    compared = cli("compare", "--encoder", scraped.settings.reference)["encoders"][0]["categories"]
    for shown in (exported, compared):
        assert [one[name] for one in shown for name in FIGURE] == pytest.approx(
            [one[name] for one in cli("categories")["categories"] for name in FIGURE], abs=1e-3
        )
    assert f"{exported[0]['severity']:.2f} <small>" in (tmp_path / "set.html").read_text()
