"""The README's figures are those of the benchmarks' tables, and one command writes those."""

import re
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from benchmarks import __main__ as figures

README = (Path(__file__).parent.parent / "README.md").read_text("utf-8")
NUMBER = r"(?<![\w.])[+-]?\d+(?:\.\d+)?"

# For each row of "How well it works": words that only it has, its table, and the lines there that hold all
# of its numbers, in the row's order. In a line, # is a number that the README quotes, and * is any text.
SOURCES = {
    "rate poor": ("rated", "the # under * | *%; #%; #% |"),
    "rate good": ("rated", "the # of * and over: rewritten; given a suggestion | #%; #% |"),
    "Finished": ("folders", "finished pictures: changed; given a suggestion | # of #; # of"),
    "Shaken": ("folders", "really shaken photos: deblurred | # of # |"),
    "simulated blur": ("blur", "| shake | * | #% |", "| missed focus | * | #% |"),
    "Dark or hazy": ("folders", "real dark and hazy photos: *; treated | *; # of # |"),
    "Old prints": ("folders", "old prints: treated * | # of # |"),
    "pairs that gain": ("folders", "LOL, * | #,", "O-HAZE, * | #,", "Levin, * | #,"),
    "hardly gain": ("folders", "GoPro, * | #,", "City100, * | #,"),
    "camera noise": ("folders", "RENOIR, * | #,", "Nam and PolyU, * | #,"),
    "Simulated fading": ("prints", "fading: the input; autocontrast; SEAR | #; #; # dB"),
    "dust and creases": ("prints", "dust and creases: mean and least gain | #,"),
    "synthetic mixes": ("mixes", "| all | *\n|  | SEAR | # | * (# ± *) | #% |", "PSNR-Y is over # dB below"),
}


def measured(results, table, *lines):
    text, numbers = (results / f"{table}.md").read_text("utf-8"), []
    for line in lines:
        pattern = re.escape(line).replace(r"\#", f"({NUMBER})").replace(r"\*", ".*?")
        found = list(re.finditer(pattern, text))
        assert len(found) == 1, f"{table}.md has {len(found)} lines like {line!r}"
        numbers += found[0].groups()
    return numbers


def drift(readme, results):
    """What is wrong with each row that disagrees with its table."""
    section = readme.partition("## How well it works")[2].partition("\n## ")[0]
    rows = re.findall(r"^\|.*", section, re.M)[2:]
    wrong = [f"no row says {words!r}" for words in SOURCES if not any(words in row for row in rows)]
    for row in rows:
        sources = [source for words, source in SOURCES.items() if words in row]
        expected = [number for source in sources for number in measured(results, *source)]
        if not sources or list(map(float, re.findall(NUMBER, row))) != list(map(float, expected)):
            wrong.append(f"{row} should hold {', '.join(expected) or 'what a new line of SOURCES names'}")
    return wrong


def test_the_readme_quotes_the_tables():
    assert not (wrong := drift(README, figures.RESULTS)), "\n".join(wrong)


def test_any_changed_number_in_the_readme_would_be_noticed():
    start = README.index("|---|", README.index("## How well it works"))
    numbers = list(re.compile(NUMBER).finditer(README, start, README.index("\n\n", start)))
    assert len(numbers) > len(SOURCES)
    for number in numbers:
        changed = f"{README[: number.start()]}{float(number[0]) + 0.1:.2f}{README[number.end() :]}"
        assert drift(changed, figures.RESULTS) != drift(README, figures.RESULTS), number


def test_a_changed_table_would_be_noticed(tmp_path):
    shutil.copytree(figures.RESULTS, tmp_path, dirs_exist_ok=True)
    table = tmp_path / "folders.md"
    table.write_text(re.sub(r"(deblurred \| )\d+", r"\g<1>99", table.read_text("utf-8")), "utf-8")
    assert any("should hold 99" in line for line in drift(README, tmp_path))


def test_a_row_without_a_source_would_be_noticed():
    changed = README.replace("| Old prints |", "| Sunsets | 99 treated |\n| Old prints |", 1)
    assert any("Sunsets" in line for line in drift(changed, figures.RESULTS))


def test_the_command_writes_every_table():
    assert {path.stem for path in figures.RESULTS.glob("*.md")} <= set(figures.BENCHMARKS)
    assert all(find_spec(f"benchmarks.{line.split()[0]}") for line in figures.BENCHMARKS.values())


@pytest.fixture
def results(tmp_path, monkeypatch):
    """The command runs in a folder whose benchmarks are one line long."""
    scripts = {
        "good": "import sys; print('loading\\n### ±', sys.argv[1], '\\n')",
        "missed": "print('### slow'); raise SystemExit(1)",
        "broken": "raise RuntimeError",
        "silent": "",
    }
    (folder := tmp_path / "benchmarks").mkdir()
    (folder / "__init__.py").touch()
    for name, code in scripts.items():
        (folder / f"{name}.py").write_text(code, "utf-8")
        (folder / f"{name}.md").write_text("old")
    monkeypatch.setattr(figures, "BENCHMARKS", {name: name + " {photos}" for name in reversed(scripts)})
    monkeypatch.setattr(figures, "RESULTS", folder)
    monkeypatch.chdir(tmp_path)
    Path("my photos").mkdir()
    return lambda: {path.stem: path.read_text("utf-8") for path in folder.glob("*.md")}


def test_only_the_named_tables_are_written(results):
    before = results()
    figures.main(["good", "--photos", "my photos"])
    assert results() == before | {"good": "### ± my photos\n"}


def test_a_failure_keeps_its_table_and_stops_no_other(results):
    with pytest.raises(SystemExit, match=r"silent, broken, missed$"):
        figures.main(["--photos", "my photos"])
    assert results() == {
        "good": "### ± my photos\n",
        "missed": "### slow\n",
        "broken": "old",
        "silent": "old",
    }


@pytest.mark.parametrize(
    ("words", "cause"),
    [([], "PHOTOS"), (["--photos", "gone"], "gone"), (["good", "god", "--photos", "."], "named god")],
)
def test_wrong_usage_is_refused_before_anything_runs(results, capsys, words, cause):
    with pytest.raises(SystemExit):
        figures.main(words)
    assert cause in capsys.readouterr().err
    assert set(results().values()) == {"old"}
