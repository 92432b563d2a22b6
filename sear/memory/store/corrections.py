"""Putting a user's corrections into a store, and taking them back."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from sear.errors import UsageError
from sear.memory.store import rules
from sear.memory.store.records import RECORD, Comparison, Overruling
from sear.memory.store.rules import Rule
from sear.memory.store.tables import Tables
from sear.plugins.spelling import tool_of


def rules_in(tables: Tables) -> list[Rule]:
    return list(_derived(tuple(tables.read(key) or b"" for key in tables.keys("overruling/"))))


def correct(tables: Tables, overruling: Overruling) -> list[Rule]:
    """In place of any earlier one on the photo. Return the rules that came into force, or changed."""
    (overruling,) = with_tasks(tables, [overruling])
    earlier, before = tables.named(Overruling, overruling.episode), set(map(_gist, rules_in(tables)))
    if earlier and (earlier.rejected, earlier.chosen) == (overruling.rejected, overruling.chosen):
        return []
    retract(tables, overruling.episode)
    if overruling.chosen != overruling.rejected:
        tables.put(replace(overruling, number=int(tables.tick())))
    return [rule for rule in rules_in(tables) if _gist(rule) not in before]


def retract(tables: Tables, episode: str) -> None:
    if overruling := tables.named(Overruling, episode):
        tables.delete(overruling)


def retract_rule(tables: Tables, name: str) -> None:
    """What its corrections said about other degradations still counts."""
    if not (rule := next((rule for rule in rules_in(tables) if rule.name == name), None)):
        raise UsageError(f"memory holds no rule named {name!r}; `sear memory rules` lists them")
    for overruling in filter(None, (tables.named(Overruling, episode) for episode in rule.episodes)):
        rest = replace(overruling, withdrawn=(*overruling.withdrawn, rule.degradation))
        (tables.put if rules.preferences(rest) else tables.delete)(rest)


def with_tasks(tables: Tables, overrulings: Sequence[Overruling]) -> list[Overruling]:
    """Each with the task of its tools, as far as it or any other record tells."""
    tools = [{tool_of(step) for step in (*o.rejected, *o.chosen, *(o.proposed or ()))} for o in overrulings]
    known = {tool: task for overruling in overrulings for tool, task in overruling.tasks.items()}
    if wanted := set().union(*tools) - known.keys():
        own = filter(None, (tables.episode(overruling.episode) for overruling in overrulings))
        for record in chain(own, tables.all(Comparison)):
            known |= {tool: task for tool, (task, _) in record.tools.items() if tool in wanted}
    return [
        replace(overruling, tasks={tool: known[tool] for tool in sorted(its) if tool in known})
        for overruling, its in zip(overrulings, tools, strict=True)
    ]


def _gist(rule: Rule) -> tuple[object, ...]:
    return rule.name, rule.action, rule.action == "use" and tool_of(rule.steps[0])


@functools.lru_cache(2)
def _derived(stored: tuple[bytes, ...]) -> list[Rule]:
    """Every photo asks for the rules, and they seldom change."""
    return rules.derived(r for r in map(RECORD.validate_json, stored) if isinstance(r, Overruling))
