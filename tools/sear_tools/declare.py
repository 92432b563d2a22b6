"""What the built-in tools' declarations have in common."""

from functools import partial

from sear import Tool

learned = partial(Tool, licence="CC-BY-SA-4.0", rank=0)
classical = partial(Tool, licence="Apache-2.0", rank=2, cost=0.3)
