from benchmarks.memory_toys import levels_of, photo, tool
from sear import Tool
from sear.imaging.proxy import resize


def enlarger(name, change, **limits):
    def apply(pixels, call):
        return resize(photo(**(levels_of(pixels) | change(**levels_of(pixels)))), 32, 32)

    return Tool(name=name, task="low_resolution", scale=2, apply=apply, **{"cost": 2} | limits)


def test_a_replay_drops_a_step_whose_work_the_enlarger_does_better(world):
    plain = [each for each in world.tools if each.name == "double"]
    faint = tool("faint", "noise", lambda noise, **_: {"noise": noise - 0.25, "odd": 1})
    cleaning = enlarger("cleaning", lambda noise, odd, **_: {"noise": noise * (0.1 + 0.5 * odd)})
    world.tools, world.settings = [*plain, faint, cleaning], {"upscale": 2, "assume": "noise"}
    assert world.restore(noise=2).steps == ("cleaning",)
    second = world.restore(noise=2)
    assert ("faint", "cleaning") in dict(second.result.tried)
    assert (second.route, second.steps) == ("memory", ("cleaning",))
