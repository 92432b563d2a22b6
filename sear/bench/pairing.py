"""Finding each input's counterpart in another folder, from the names alone. It never guesses between two."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sear.bench.damage import MIXES, standard_name

Affixes = tuple[str, str]
_BARE: Affixes = ("", "")
_VARYING: Affixes = ("", "*")  # a suffix that differs from file to file, as in 0001_0.8_0.2
_CUTS = re.compile(r"(?<=[^\W_])(?=[\W_]|x\d+$|$)|(?<=\d)(?=[^\W\d])")
_PREFIX = re.compile(r"\D*(?=\d)")


def match(names: Sequence[Path], offered: Iterable[Path], *, shared: bool) -> dict[Path, Path]:
    """Both are relative to their folders. With `shared`, one file may serve several inputs, as a truth does.

    The inputs of one folder go by one rule: the prefix and suffix on each side that pair the most of them.
    """
    inputs, others = _by_folder(names), _by_folder(offered)
    words = {folder: _words(folder) for folder in (*inputs, *others)}
    telling = set(MIXES) | _names_of_parts(set().union(*(words[folder] for folder in inputs)), others)
    found: dict[Path, Path] = {}
    for folder, files in inputs.items():
        own = words[folder]
        # A folder that is named after another mix, group or scene is never the right one.
        fits = {f: len(words[f] & own) for f in others if not (words[f] - own) & telling}
        best = max(fits.values(), default=0)
        found |= _by_best_rule(files, [path for f in fits if fits[f] == best for path in others[f]])
    claims = Counter(found.values())
    return {name: path for name, path in found.items() if shared or claims[path] == 1}


def _names_of_parts(known: set[str], folders: Iterable[Path]) -> set[str]:
    """The inputs' words, and those of folders that lie beside one so named or differ from one by a number."""
    every = {folder for inner in folders for folder in (inner, *inner.parents) if folder.name}
    sorted_by_name = {folder.parent for folder in every if _word(folder.name) in known}
    numbered = {re.sub(r"\d+", "0", word) for word in known if _has_digit(word)}
    return known | {
        _word(folder.name)
        for folder in every
        if folder.parent in sorted_by_name or re.sub(r"\d+", "0", _word(folder.name)) in numbered
    }


def _by_folder(paths: Iterable[Path]) -> dict[Path, list[Path]]:
    folders = defaultdict(list)
    for path in paths:
        folders[path.parent].append(path)
    return folders


def _words(folder: Path) -> set[str]:
    return set(map(_word, folder.parts))


def _word(name: str) -> str:
    return standard_name(name) or re.sub(r"[\W_]|^group", "", _plain(name))


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _readings(path: Path) -> Iterator[tuple[str, Affixes]]:
    """Each way to read a name as a core between a prefix and a suffix."""
    stem = _plain(path.stem)
    lead = _PREFIX.match(stem)
    for start in {0, lead.end() if lead else 0}:
        for end in {len(stem), *(cut.start() for cut in _CUTS.finditer(stem, start + 1))}:
            yield stem[start:end], (stem[:start], stem[end:])


def _by_best_rule(names: list[Path], offered: list[Path]) -> dict[Path, Path]:
    index: dict[str, dict[Affixes, list[Path]]] = defaultdict(lambda: defaultdict(list))
    for path in offered:
        for core, affixes in _readings(path):
            index[core][affixes].append(path)
    numberless = {core: [a for a in ways if not _has_digit(a[1])] for core, ways in index.items()}
    rules: dict[tuple[Affixes, Affixes], dict[Path, Path]] = defaultdict(dict)
    for name in names:
        for core, own in _readings(name):
            # Two numbers that differ tell photos apart: img_1 is not img_2.
            for theirs in numberless.get(core, ()) if _has_digit(own[1]) else index.get(core, ()):
                paths = index[core][theirs]
                alike = [path for path in paths if path.suffix.lower() == name.suffix.lower()]
                if len(chosen := alike or paths) == 1:
                    rules[own, theirs][name] = chosen[0]
                    if theirs == _BARE and not own[0] and own[1].startswith(("_", "-")):
                        rules[_VARYING, _BARE][name] = chosen[0]
    if (_BARE, _BARE) in rules:
        rules.pop((_VARYING, _BARE), None)
    # One pair among many files is no evidence for changing both names.
    merits = {
        rule: (len(pairs), -sum(map(bool, rule[0] + rule[1])))
        for rule, pairs in rules.items()
        if _BARE in rule or len(pairs) >= min(2, len(names))
    }
    best = max(merits.values(), default=None)
    first, *rivals = [rules[rule] for rule in merits if merits[rule] == best] or [{}]
    return {name: path for name, path in first.items() if all(r.get(name, path) == path for r in rivals)}


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
