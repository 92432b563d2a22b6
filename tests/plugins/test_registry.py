import pytest

from sear import Tool, UsageError
from sear.plugins.registry import Registry
from sear.plugins.tool import Step


@pytest.fixture
def strangers(tmp_path, monkeypatch):
    """An installed distribution with good plugins and bad ones."""
    (tmp_path / "stranger_tools.py").write_text(
        "from sear import Tool\n"
        "GOOD = Tool(name='invert', task='dark', apply=lambda pixels, call: 1 - pixels)\n"
        "THIEF = Tool(name='denoise', task='dark', apply=lambda pixels, call: pixels)\n"
        "WRONG = 3\n"
        "def some():\n"
        "    yield Tool(name='first', task='dark', apply=print)\n"
        "    raise OSError('no second')\n"
    )
    (info := tmp_path / "stranger-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: stranger\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[sear.tools]\nabsent = no_such_module:TOOL\ngood = stranger_tools:GOOD\n"
        "a_thief = stranger_tools:THIEF\nwrong = stranger_tools:WRONG\nsome = stranger_tools:some\n"
    )
    monkeypatch.syspath_prepend(tmp_path)


def test_bad_plugins_are_named_and_the_rest_go_on(strangers, caplog):
    tools = Registry(Tool)
    assert tools["invert"].task == "dark"
    assert tools["denoise"].task == "noise"
    assert all(f"'{name}'" in caplog.text for name in ("absent", "a_thief", "wrong"))


def test_a_function_offers_what_it_yields_before_it_fails(strangers):
    tools = Registry(Tool)
    assert tools["first"].task == "dark"
    assert [point.name for point, fault in tools.faults if "no second" in fault] == ["some"]


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(UsageError, match="did you mean 'denoise'"):
        Registry(Tool)["denoize"]


@pytest.mark.parametrize("text", ["denoise", "wavelet:0.6", "dehaze@0.8", "dark-channel:1", "gamma:2@0.55"])
def test_a_step_reads_back_as_it_was_written(text):
    assert str(Step.parse(text, Registry(Tool).__getitem__)) == text


@pytest.mark.parametrize("text", ["", "denoise:", "denoise:0", "denoise:-1", "denoise@2", "denoise:nan"])
def test_a_malformed_step_is_refused(text):
    with pytest.raises(ValueError, match="step"):
        Step.parse(text, Registry(Tool).__getitem__)


@pytest.mark.parametrize("wrong", [{"name": "a,b"}, {"task": "thick fog"}, {"scale": 3}, {"strengths": ()}])
def test_a_tool_with_impossible_limits_is_refused(wrong):
    with pytest.raises(ValueError, match=r"name|task|scale|strength"):
        Tool(**{"name": "a", "task": "noise", "apply": print, **wrong})


@pytest.mark.parametrize(("task", "scale"), [("noise", 2), ("low_resolution", 1)])
def test_a_tool_enlarges_if_and_only_if_its_degradation_says_so(task, scale):
    with pytest.raises(UsageError, match="needs a scale of"):
        Registry(Tool, [Tool(name="odd", task=task, apply=lambda pixels, call: pixels, scale=scale)])
