"""Checking a checkpoint and comparing encoders on photos, from the app."""

from pathlib import Path

from multimon_core.harm.checks.jobs import CHECK, COMPARE_PHOTOS
from multimon_core.harm.checks.results import PHOTO_COMPARISON
from multimon_core.pairs.exports.manifest import exported_settings
from multimon_tui.tabs.harm import check_views
from multimon_tui.tabs.harm.compare_views import comparison_sheet
from multimon_tui.tabs.harm.forms import PHOTO_FIELDS, QUERY_FIELDS, Screen, last_photos, sheet_page
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Outcome

_LIMITS = ("max_outranked", "max_wrong", "max_rate", "limit")


def check(screen: Screen, values: dict[str, str]) -> Outcome:
    return forms.job_form(
        screen,
        CHECK,
        "Check an encoder against a set",
        ["table", "encoder", "baseline", *_LIMITS, "percentile", "images", "image_embeddings"],
        values=values,
        labels={"table": "Set"},
        note="Scores an exported set again: its search test, its trials and its pairs.",
        remembered=lambda args: exported_settings(Path(args.table).expanduser()),
        then=lambda result: screen.app.ask(sheet_page("Checked", check_views.check_sheet(result))),
    )


def compare_on_photos(screen: Screen, other: str | None) -> Outcome:
    """The form starts with the last comparison's encoders, or else the session's, and with the `other`."""
    earlier = screen.session.get(PHOTO_COMPARISON)
    encoders = [one["encoder"] for one in earlier["encoders"]] if earlier else [screen.settings.encoder]
    values = {"encoders": list(dict.fromkeys([*encoders, *([other] if other else [])]))}
    return forms.job_form(
        screen,
        COMPARE_PHOTOS,
        "Compare encoders on photos",
        ["encoders", *PHOTO_FIELDS, *QUERY_FIELDS, "count"],
        values=({"table": earlier["table"]} if earlier else {}) | last_photos(screen) | values,
        note="All take one search test, and each is held against the first. Put commas between them.",
        then=lambda result: screen.app.ask(sheet_page("Encoders on photos", comparison_sheet(result))),
    )
