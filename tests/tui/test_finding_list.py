import pytest
from rich.text import Text

from multimon_core.compute.stats import wilson
from multimon_tui.widgets.finding_list import with_figures


@pytest.mark.parametrize(
    ("n", "width", "shown"), [(6, 24, ["few"]), (6, 40, ["0%", "0–39%"]), (20, 24, ["0%"]), (0, 24, [])]
)
def test_a_rate_on_a_handful_never_stands_without_its_interval(n, width, shown):
    assert with_figures(Text("dogs"), 7, wilson(0, n), width).plain.split() == ["dogs", "7", *shown]
