"""The command that repairs an encoder."""

from multimon_core.repair.jobs import REPAIR
from multimon_tui.headless.commands import job_command
from multimon_tui.tabs.harm.views import show_sheet
from multimon_tui.tabs.repair.views import repair_sheet

COMMANDS = (job_command(REPAIR, lambda result: show_sheet(repair_sheet(result)), gate=True),)
