from sear_plugin_median import TOOL

from sear import check_tool


def test_the_tool_keeps_the_contract():
    assert check_tool(TOOL) == []
