"""Whether a repair helped, said plainly."""

from collections.abc import Sequence

from multimon_core.compute.stats import Estimate
from multimon_core.pairs.results import GUARD_NAMES, Guard

# A guard breaks if it surely fell, and by more than a point. A large fall breaks it even where few photos leave doubt.
_TOLERATED, _NEVER_TOLERATED = 0.01, 0.05


def guard(name: str, change: Estimate | None) -> Guard:
    if change is None:
        return Guard(name=name, change=None, held=True)
    surely_fell = change["high"] < 0 and change["value"] < -_TOLERATED
    return Guard(name=name, change=change, held=not (surely_fell or change["value"] < -_NEVER_TOLERATED))


def judge(wrong_before: float, gain: Estimate, over_plain: Estimate, guards: Sequence[Guard]) -> tuple[bool, str]:
    """Whether it passed, and why."""
    falls = [
        f"{GUARD_NAMES[one['name']]} fell by {-100 * one['change']['value']:.1f} points"
        for one in guards
        if one["change"] and not one["held"]
    ]
    if gain["high"] < 0:
        falls.insert(0, f"errors on held-out photos rose by {-100 * gain['value']:.1f} points")
    if falls:
        return False, f"The repair did harm: {' and '.join(falls)}. Do not use it. Try a lower --rate, or more photos."
    if gain["low"] <= 0:
        return False, (
            f"The repair did not help: its gain on held-out photos, {_points(gain)}, could be chance. "
            "It may need more photos, or the image vectors may not show these differences."
        )
    removed = f"It removed {gain['value'] / wrong_before:.0%} of the errors on held-out photos"
    if over_plain["low"] <= 0:
        return False, (
            f"The edited captions did not help. {removed}, but plain training on the same photos does about as well: "
            f"the gain over it is {_points(over_plain)}."
        )
    unmeasured = [GUARD_NAMES[one["name"]] for one in guards if one["change"] is None]
    caveat = f" There were too few photos to measure {' or '.join(unmeasured)}." if unmeasured else ""
    return (
        True,
        f"The repair helped. {removed}, beat plain training by {_points(over_plain)}, and broke no guard.{caveat}",
    )


def _points(change: Estimate) -> str:
    return f"{100 * change['value']:.1f} points ({100 * change['low']:.1f} to {100 * change['high']:.1f})"
