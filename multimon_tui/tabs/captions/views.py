"""The results of the Captions tool as text, the same in the app and on the command line."""

import textwrap

from multimon_core.captions.results import Chair, Evidence
from multimon_tui.figures import Table, rate_with_evidence, share, short_name


def finding_notes(evidence: Evidence) -> list[str]:
    held, judge = evidence["held_out"], evidence["checked_by"]
    checked = "unconfirmed: alignment alone" if judge == "alignment" else f"checked by {short_name(judge)}"
    return [
        f"with: {rate_with_evidence(evidence['with'])} · without: {rate_with_evidence(evidence['without'])}",
        f"held out: {held['with']['rate']:.0%} of {held['with']['n']:,} against {held['without']['rate']:.0%}, "
        f"corrected p = {evidence['p_value']:.1g} · {checked}",
    ]


def chair_tables(result: Chair) -> list[Table]:
    if "reason" in result:
        return [(["CHAIR"], [[line] for line in textwrap.wrap(result["reason"])])]
    totals = [
        ["CHAIR_I: mentions", share(result["by_mention"]), f"{result['by_mention']['n']:,}"],
        ["CHAIR_S: captions", share(result["by_caption"]), f"{result['captions']:,}"],
    ]
    objects = []
    for item in result["objects"]:
        companions = (f"{one['name']} {one['rate']:.0%} (else {one['rate_without']:.0%})" for one in item["with"][:2])
        objects.append([item["name"], f"{item['captions']:,} of {item['n']:,}", ", ".join(companions)])
    return [(["", "made up", "of"], totals), (["object", "false in", "made up in images with"], objects)]
