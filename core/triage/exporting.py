"""Running a tool's export, narrowed by a filter."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from multimon_core.export.manifest import Exported
from multimon_core.jobs.outputs import writing
from multimon_core.store.sessions import Session
from multimon_core.tool import Only, Tool
from multimon_core.triage.views import View, names_in_filter, view_ids


def export_cases(session: Session, tool: Tool[Any], args: Any) -> Exported:
    args = replace(args, path=os.path.expanduser(args.path))
    tool.exporter.check(session, Path(args.path))
    only = Only(frozenset(view_ids(session, View(tool, args.where))) if args.where.strip() else None)
    # The usual choice by label would contradict a filter such as label:reject.
    if names_in_filter(args.where) & {"label", "guess"}:
        args = replace(args, everything=True)
    with writing(session, [tool.exporter.output(Path(args.path))]):
        return tool.exporter.write(session, args, only)
