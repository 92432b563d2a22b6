import os
import pickle
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import pytest
from PIL import Image

from sear.batch import read_record
from sear.errors import UsageError
from sear.settings import Settings, home, load_settings
from tests.command import sear

TOML = '# Zoë\neffort = "fast"\nskip = ["rain"]\nmemory = "Zoë"\n\n[scorers]\ncritic = 2\n'


@pytest.fixture(autouse=True)
def toml(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("SEAR_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("SEAR_HOME", str(tmp_path))
    return tmp_path / "settings.toml"


def test_nothing_given_means_the_defaults(tmp_path):
    assert load_settings(effort=None, memory=None) == Settings()
    assert home() == tmp_path


def test_flags_beat_variables_which_beat_the_file(toml, monkeypatch):
    toml.write_text('seed = 1\neffort = "fast"\nplanner = "greedy"\noverwrite = true')
    monkeypatch.setenv("SEAR_SEED", "2")
    monkeypatch.setenv("SEAR_EFFORT", "thorough")
    monkeypatch.setenv("SEAR_PLANNER", "")
    assert load_settings(seed=0, overwrite=False) == Settings(seed=0, effort="thorough", planner="greedy")


def test_text_becomes_values():
    settings = load_settings(
        upscale="4", steps="gamma:0.5, b", skip="haze,Motion-Blur", format="JPG", scorers="critic=1,x=0.5,y"
    )
    assert (settings.upscale, settings.format, settings.steps) == (4, "jpeg", ("gamma:0.5", "b"))
    assert settings.skip == ("motion_blur", "haze")
    assert settings.scorers == {"critic": 1, "x": 0.5, "y": 1}
    assert pickle.loads(pickle.dumps(settings)) == settings


def test_a_list_flag_that_is_given_twice_adds_up(tmp_path):
    Image.new("RGB", (8, 8), "grey").save(tmp_path / "a.png")
    flags = ["--steps", "gamma:0.5", "--steps", "gamma:2", "--skip", "dark", "--skip", "haze,rain"]
    sear("restore", tmp_path / "a.png", "-o", tmp_path / "out", *flags)
    used = read_record(tmp_path / "out").runs[0]["settings"]
    assert (used["steps"], sorted(used["skip"])) == (["gamma:0.5", "gamma:2"], ["dark", "haze", "rain"])


def test_the_higher_choice_of_memory_wins(monkeypatch):
    monkeypatch.setenv("SEAR_NO_MEMORY", "yes")
    assert load_settings(memory="here") == Settings(memory=Path("here"))
    monkeypatch.setenv("SEAR_MEMORY", "there")
    with pytest.raises(UsageError, match="SEAR_MEMORY and SEAR_NO_MEMORY"):
        load_settings()
    monkeypatch.delenv("SEAR_NO_MEMORY")
    assert load_settings(no_memory=True) == Settings(no_memory=True)
    assert load_settings(no_memory=False).memory == Path("there")
    with pytest.raises(UsageError, match="--memory and --no-memory"):
        load_settings(memory="here", no_memory=True)


@pytest.mark.parametrize(
    ("key", "value", "allowed"),
    [
        ("upscale", 3, "auto, 1, 2, 4"),
        ("upscale", True, "auto, 1, 2, 4"),
        ("effort", "thorugh", "did you mean thorough"),
        ("only", "noise,blur", "motion_blur, defocus_blur"),
        ("steps", [1], "list of names"),
        ("steps", "gamma:0,5", "as gamma:0.5: a comma separates steps"),
        ("steps", "denoise,gamma:2@0,5,dejpeg", "as gamma:2@0.5:"),
        ("device", "cuda:x", "cuda:N"),
        ("seed", -1, "whole number"),
        ("seed", 1.5, "whole number"),
        ("overwrite", "maybe", "true, false"),
        ("max_megapixels", "nan", "above 0"),
        ("scorers", "critic=0", "not all 0"),
        ("scorers", "critic=1,5", "critic=1,naturalness=0.5"),
        ("memory", "", "path"),
    ],
)
def test_a_bad_value_names_itself(key, value, allowed):
    with pytest.raises(UsageError) as caught:
        Settings(**{key: value})
    assert f"{key} is {value!r}" in str(caught.value)
    assert allowed in str(caught.value)


@pytest.mark.parametrize(
    ("settings", "size", "scale"),
    [
        ({}, (299, 10), 4),
        ({}, (10, 300), 1),
        ({"upscale": 2}, (5000, 10), 2),
        ({"skip": "low_resolution"}, (64, 64), 1),
        ({"only": "noise"}, (64, 64), 1),
        ({"only": "low_resolution"}, (64, 64), 4),
        ({"steps": "gamma"}, (64, 64), 1),
    ],
)
def test_scale(settings, size, scale):
    assert Settings(**settings).scale_for(*size) == scale


def test_an_enlargement_that_is_also_excluded_is_an_error():
    with pytest.raises(UsageError, match="low_resolution"):
        Settings(upscale=2, only=("noise",))


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_the_way_the_file_is_saved_changes_nothing(toml, encoding, newline):
    toml.write_bytes(TOML.replace("\n", newline).encode(encoding))
    expected = Settings(effort="fast", skip=("rain",), memory=toml.parent / "Zoë", scorers={"critic": 2})
    assert load_settings() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'efort = "fast"', "unknown setting efort; did you mean effort"),
        (b"seed = -4", "seed is -4"),
        (b"[sear]\nseed = 1", "under no heading"),
        (b"[scorers]\ncritic = 1\nseed = 2", "seed is under"),
        (b"no-memory = true\nno_memory = false", "given twice"),
        (b"seed = 1\neffort = fast", r"line 2.*quotes"),
        (b"overwrite = True", "lower case"),
        ("effort = \u201cfast\u201d".encode(), "straight quotes"),
        (rb'memory = "C:\Users\me"', "single quotes"),
        (rb'memory = "C:\temp"', "single quotes"),
        (TOML.encode("cp1252"), "line 1 is not UTF-8"),
    ],
)
def test_a_bad_file_names_itself_and_the_cause(toml, content, message):
    toml.write_bytes(content)
    with pytest.raises(UsageError, match=message) as caught:
        load_settings()
    assert str(caught.value).startswith(str(toml))


def test_a_named_file_must_exist(tmp_path, monkeypatch):
    monkeypatch.setenv("SEAR_CONFIG", str(tmp_path / "mine.toml"))
    with pytest.raises(UsageError, match=r"mine\.toml"):
        load_settings()
    (tmp_path / "mine.toml").write_text("max-megapixels = 12")
    assert load_settings().max_megapixels == 12


def test_variables_name_themselves(monkeypatch, caplog):
    monkeypatch.setenv("SEAR_WEIGHTS", "weights")
    monkeypatch.setenv("SEAR_EFORT", "fast")
    assert load_settings() == Settings()
    assert caplog.messages == ["ignoring unknown variable SEAR_EFORT; did you mean SEAR_EFFORT?"]
    monkeypatch.setenv("SEAR_SEED", "x")
    with pytest.raises(UsageError, match="SEAR_SEED is 'x'"):
        load_settings()


def test_importing_is_light():
    code = "import sys, sear.settings; sys.exit(len({'numpy', 'torch', 'PIL'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_manual_lists_every_setting():
    manual = (Path(__file__).parents[1] / "docs/settings.md").read_text(encoding="utf-8")
    assert [field.name for field in fields(Settings) if f"| `{field.name}` |" not in manual] == []
