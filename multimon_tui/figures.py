"""Numbers as people read them, the same in the app and on the command line."""

import re
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from multimon_core.config.model_names import HF_HUB, LOCAL_DIR, Provider, parse_model_name, pipeline_and_part
from multimon_core.readers.inspecting import Inspected
from multimon_core.readers.reading import TableRead
from multimon_core.text.strings import shortened

# A header, and rows.
Table = tuple[list[str], list[list[str]]]


def share(rate: Mapping[str, Any]) -> str:
    return "–" if rate["rate"] is None else f"{rate['rate']:.1%} ({rate['low'] * 100:.0f}–{rate['high'] * 100:.0f})"


def label_or_guess(case: Mapping[str, Any]) -> str:
    """Of a case's JSON. A guess has a question mark."""
    return case["label"] or (f"{case['guess']}?" if case.get("guess") else "")


def joined(*parts: str | None, by: str = " · ") -> str:
    """Those that are not empty."""
    return by.join(part for part in parts if part)


def rate_with_evidence(rate: Mapping[str, Any] | None) -> str:
    if not rate or not rate["n"]:
        return "not measured"
    return f"{rate['rate']:.0%} ({rate['low']:.0%}–{rate['high']:.0%}, n={rate['n']:,})"


def score(value: float, digits: int = 2) -> str:
    """Without the leading zero, and one width from 0 to 1: .977, 1.00."""
    text = f"{value:.{digits}f}"
    return text[:-1] if text.startswith("1") else text.replace("0.", ".", 1)


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {re.sub(r'(?<=[^aeiou])y$', 'ie', noun)}s"


def compact(count: int) -> str:
    """At most four characters."""
    if count < 10_000:
        return str(count)
    return f"{count // 1000}k" if count < 1_000_000 else f"{count / 1e6:.1f}M"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def moment(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))


def short_name(model: str) -> str:
    """A model's name without its owner or folder."""
    name = parse_model_name(model)
    if name.url:
        return f"{name.model.rpartition('/')[2]}@{urlsplit(name.url).netloc}"
    if name.architecture in (HF_HUB, LOCAL_DIR):
        model = name.model
    elif name.provider is Provider.OPEN_CLIP and name.model and "/" not in name.model:
        return f"{name.architecture}/{name.model}"
    whole, part = pipeline_and_part(model)
    last = whole.rstrip("/").rpartition("/")[2]
    return f"{last}/{part}" if part else last


def roles_table(read: TableRead) -> Table:
    rows = [[role, column, shortened(read["first"].get(role, ""), 48)] for role, column in read["roles"].items()]
    return ["role", "column", "first record"], rows


def inspection(read: Inspected) -> str:
    layout = read["layout"] or "no known layout"
    return f"Read as {read['kind']} ({layout}): {counted(read['records'], 'record')}, {read['skipped']:,} skipped."
