"""The commands of the Lengths tool."""

from multimon_core.lengths.jobs import MEASURE
from multimon_core.lengths.tool import TOOL
from multimon_tui.headless.commands import CommandGroup, export_command, job_command, list_command
from multimon_tui.headless.output import show_fields

_SUBCOMMANDS = [
    job_command(MEASURE, name="measure"),
    list_command(TOOL, "captions", show_fields, "List the long captions."),
    export_command(TOOL),
]
COMMANDS = (CommandGroup("lengths", _SUBCOMMANDS, help="Find the captions that an encoder would cut short."),)
