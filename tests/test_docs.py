import re
import shutil
from pathlib import Path

import pytest
import typer

from sear.cli import app

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    code for page in PAGES for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S)
]


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_examples_run_and_hold(code):
    assert "assert" in code
    for program in re.findall(r'external_program\("(\w+)"', code):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    exec(code, {})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    assert [file for file, _ in links if not (page.parent / file).exists()] == []
    assert [(file, part) for file, part in links if part and part not in anchors(page, file)] == []


def anchors(page, file):
    headings = re.findall(r"^#+ (.*)", (page.parent / (file or page.name)).read_text("utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_their_flags_exist(page):
    lines = re.findall(r"(?:^ {4}(?:\S+[ /])?|`)sear ([^`#|>&;\n]+)", page.read_text("utf-8"), re.M)
    assert [line for line in lines if not exists(line.split())] == []


def exists(words):
    command = typer.main.get_command(app)
    while words and hasattr(command, "commands") and words[0].islower() and words[0][0] != "-":
        if (command := command.commands.get(words.pop(0))) is None:
            return False
    known = {"--help", *(flag for each in command.params for flag in (*each.opts, *each.secondary_opts))}
    return set(re.findall(r"(?<![\w-])--?[a-z][\w-]*", " ".join(words))) <= known


@pytest.mark.parametrize("line", ["restore a -o b --no-such-flag", "tools old", "models pull --task noise"])
def test_a_wrong_command_would_be_noticed(line):
    assert not exists(line.split())
