import pytest

from sear import Diagnoser, Restorer, Scorer, Settings, Tool
from sear.plugins.registry import Registry
from tests.planning.toys import closeness


@pytest.fixture
def restore(monkeypatch):
    """With no tools but those given. `found` is a diagnosis, or a function from the proxy to one."""

    def restore(image, found, tools, score=closeness, *, others=(), store=None, rated=None, **settings):
        monkeypatch.setattr(Registry, "__iter__", lambda self: only(self, [*tools, *others]))
        diagnoser = Diagnoser(
            name="given",
            diagnose=lambda proxy, scale: found(proxy) if callable(found) else found,
            quality=None if rated is None else lambda proxy: rated,
        )
        scorers = [score if isinstance(score, Scorer) else Scorer(name="critic", score=score), *others]
        settings = Settings(no_memory=store is None, **{"upscale": 1, "scorers": "critic", **settings})
        with Restorer(settings, tools=tools, scorers=scorers, diagnoser=diagnoser, store=store) as restorer:
            return restorer.restore(image)

    everything = Registry.__iter__

    def only(registry, own):
        return (
            plugin
            for plugin in everything(registry)
            if plugin in own or not isinstance(plugin, Tool | Scorer)
        )

    return restore
