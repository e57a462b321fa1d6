"""Repairing the encoder from the app, and checking what came of it."""

from multimon_core.repair.jobs import REPAIR
from multimon_core.repair.results import LAST_REPAIR
from multimon_tui.tabs.harm.check_forms import check
from multimon_tui.tabs.harm.forms import PHOTO_FIELDS, QUERY_FIELDS, Screen, last_photos
from multimon_tui.triage import forms
from multimon_tui.triage.dialogs import Outcome


def repair(screen: Screen) -> Outcome:
    return forms.job_form(
        screen,
        REPAIR,
        "Repair the encoder",
        [*PHOTO_FIELDS, *QUERY_FIELDS, "encoder", "method", "out", "count", "steps"],
        values=last_photos(screen) | {"out": forms.named_after(screen, "-repaired")},
        note="Mends the categories that are not muted. The method queries takes a minute; the others train.",
        then=lambda result: screen.status.say(
            f"{result['verdict'].partition('. ')[0].partition(':')[0]}. = shows the report.", 120
        ),
    )


def check_repaired(screen: Screen) -> Outcome:
    """The form starts with the last repair's encoder, if there is one."""
    last = screen.session.get(LAST_REPAIR)
    return check(screen, {"encoder": last["encoder"]} if last else {})
