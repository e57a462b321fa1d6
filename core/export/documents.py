"""Exports for people to read, from templates."""

import base64
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from multimon_core.media.outputs import Box, with_boxes
from multimon_core.media.pictures import BrokenImage, Picture, encoded
from multimon_core.text.strings import inert

_THUMBNAIL = 256


def render(template: Path, **values: Any) -> str:
    """A tool's template may extend and import those that lie beside this module, and others as `harm/tables…`."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent, Path(__file__).parents[1]]),
        autoescape=".html" in template.name,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: inert(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = lambda rate: "–" if rate is None else f"{rate:.0%}"
    environment.filters["markdown"] = lambda text: re.sub(r"([\\`*_{}\[\]<>|#!&])", r"\\\1", text)
    environment.filters["json_lines"] = lambda value: json.dumps(value, indent=2).splitlines()
    environment.filters["thumbnail"] = _thumbnail
    return environment.get_template(template.name).render(**values)


def _thumbnail(picture: Picture, boxes: Sequence[Box] = ()) -> str:
    """As an address that holds the image. Empty if it cannot be read."""
    try:
        image = picture.open(_THUMBNAIL)
    except BrokenImage:
        return ""
    image.thumbnail((_THUMBNAIL, _THUMBNAIL))
    return "data:image/jpeg;base64," + base64.b64encode(encoded(with_boxes(image, boxes), "JPEG", _THUMBNAIL)).decode()
