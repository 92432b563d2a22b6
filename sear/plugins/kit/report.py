"""Everything that `sear tools check` finds out about an installed tool."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

from sear.execution.runner import ToolError
from sear.plugins.kit.comparison import Measure, cost_breaches, measure, rivals
from sear.plugins.kit.contract import check_tool
from sear.plugins.registry import Registry
from sear.plugins.tool import Tool

_UNIT_OF_COST = "denoise"


@dataclass(frozen=True)
class Report:
    """measures: the tool's own first, then its rivals'; none if it does not run."""

    name: str
    breaches: list[str]
    measures: list[Measure]
    unit_seconds: float

    def to_json(self) -> dict[str, Any]:
        measures = [
            {
                "name": each.tool.name,
                "gain": round(each.gain, 2),
                "seconds_a_megapixel": round(each.seconds, 3),
                "cost": round(each.seconds / self.unit_seconds, 2),
                "declared_cost": each.tool.cost,
            }
            for each in self.measures
        ]
        return {"name": self.name, "passed": not self.breaches, "breaches": self.breaches, "tools": measures}


def report_on(name: str) -> Report:
    installed = Registry(Tool)
    tool = installed[name]
    breaches, unit = check_tool(tool), measure(installed[_UNIT_OF_COST])
    try:
        measured = measure(tool)
    except ToolError as error:
        return Report(name, breaches or [f"shape: {error}"], [], unit.seconds)
    own = [names for point, names in installed.offered.items() if getattr(point.dist, "name", "") == "sear"]
    others = [
        unit if other is unit.tool else measure(other) for other in rivals(tool, installed, chain(*own))
    ]
    return Report(name, breaches + cost_breaches(measured, unit), [measured, *others], unit.seconds)
