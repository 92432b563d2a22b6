"""From the user's folders to cases: what the folder holds, and which files belong together."""

import logging
import random
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from sear.bench import cases
from sear.bench.cases import Case, photos_in
from sear.bench.catalogue import METRICS
from sear.bench.damage import MIXES, standard_name
from sear.bench.output import outside_outputs, results_in
from sear.bench.pairing import match
from sear.bench.plan import Plan
from sear.errors import UsageError

log = logging.getLogger("sear")
NO_TRUTH = "with no truth"
_TRUTH = (
    r"hq|hr|gt(mod\d+)?|(ground)?truths?|clean|clear|targets?|high|sharp|ref(erences?)?|labels?|norain"
    r"|original|mean"
)
_DAMAGE = r"lq|lr(bicx\d)?|degraded|damaged|noisy|hazy|rainy|blur(ry|red)?|low(light)?|^real$"
_SHOWN = 20


class Layout:
    """cases: in the order in which they are run. unmatched: files that were left out, by the reason."""

    def __init__(self, plan: Plan, seed: int, output: Path | None = None) -> None:
        self._plan, self._seed = plan, seed
        self._folders = [folder for folder in (plan.truth, output, *plan.results.values()) if folder]
        self.unmatched: dict[str, list[str]] = {}
        found = self._found(outside_outputs(photos_in(plan.folder, self._folders), plan.folder))
        results = {method: self._results(method, found) for method in plan.results}
        self.cases = [
            replace(case, results={m: paths[case.name] for m, paths in results.items() if case.name in paths})
            for case in (found if found[0].is_synthetic else self._selected(found))
        ]
        for method in results:
            self._leave(
                f"with no result of {method}", [c.name for c in self.cases if method not in c.results]
            )
        if plan.shuffle:
            random.Random(seed).shuffle(self.cases)

    def _found(self, paths: list[Path]) -> list[Case]:
        plan, folder = self._plan, self._plan.folder
        if plan.truth and plan.truth.resolve() != folder.resolve():
            return self._paired(paths, plan.truth, photos_in(plan.truth, [folder, *self._folders]))
        if not plan.holds and (pairs := cases.pairs(paths)):
            used = {path for case in pairs for path in (case.path, case.truth)}
            self._leave("outside the pairs of NAME and NAME.gt", [path for path in paths if path not in used])
            return pairs
        truths = [path for path in paths if _says(_TRUTH, re.split(r"[\W_]", path.stem)[-1])]
        rest = sorted(set(paths) - set(truths))
        if plan.truth or (not plan.holds and _mostly_pair(folder, rest, folder, truths)):
            if not (truths and rest):
                raise UsageError(f"--truth {folder}: is the folder of the inputs, and no NAME_gt lies in it")
            return self._paired(rest, folder, truths)
        if (plan.holds or self._guess(paths)) == "real":
            return cases.on_disk(
                folder, dict.fromkeys([p for p in paths if not p.stem.endswith(".gt")] or paths)
            )
        return cases.synthetic(paths, plan.mixes, plan.per_mix, self._seed)

    def _guess(self, paths: list[Path]) -> str:
        """Whether photos without a truth are clean or real. A set that has its truths inside is refused."""
        plan, folder = self._plan, self._plan.folder
        for inner in dict.fromkeys(
            folder / up for p in paths for up in p.relative_to(folder).parents[-2::-1]
        ):
            if _says(_TRUTH, inner.name):
                truths = [path for path in paths if inner in path.parents]
                rest = [path for path in paths if inner.parent in path.parents and inner not in path.parents]
                tops = {inner.parent / path.relative_to(inner.parent).parts[0] for path in rest}
                inputs = next(iter(tops)) if len(tops) == 1 and rest[0] not in tops else inner.parent
                if any(_says(_DAMAGE, top.name) for top in tops) or _mostly_pair(inputs, rest, inner, truths):
                    command = shlex.join(["sear", "bench", str(inputs), "--truth", str(inner)])
                    raise UsageError(
                        f"{folder}: looks like a test set with its truths. Run `{command}`, "
                        "or add --clean if these are all clean photos to damage"
                    )
        places = [(folder.resolve().name, *path.relative_to(folder).parts[:-1]) for path in paths]
        damaged = {part for part in set().union(*places) if standard_name(part) or _says(_DAMAGE, part)}
        by_name = 2 * sum(not damaged.isdisjoint(parts) for parts in places) > len(paths)
        beside = [p for p in folder.resolve().parent.glob("*/") if _says(_TRUTH, p.name) and p.is_dir()]
        by_name |= bool(beside) and _says("inputs?", folder.resolve().name)
        by_use = not plan.mixes and (
            (plan.metrics and not any(METRICS[name].needs_truth for name in plan.metrics))
            or (plan.results and not any(map(self._is_sorted_by_mix, plan.results.values())))
        )
        if by_name or by_use:
            log.warning(
                "%s: taking these for damaged photos with no truth, so only no-reference metrics apply. "
                "Name the truths with --truth DIR, or add --clean if they are clean photos to damage",
                folder,
            )
            return "real"
        log.warning(
            "%s: taking these for clean photos, and damaging them (--clean). "
            "If they are damaged already, add --truth DIR or --real",
            folder,
        )
        return "clean"

    def _is_sorted_by_mix(self, results: Path) -> bool:
        return any(standard_name(part) for path in photos_in(results) for part in path.parts[:-1])

    def _paired(self, inputs: list[Path], folder: Path, truths: list[Path]) -> list[Case]:
        root = self._plan.folder
        own = Path(root.resolve().name)  # It may be the name of a mix.
        names = {own / path.relative_to(root): path for path in inputs}
        found = match(list(names), _within(folder, truths), shared=True)
        if not found:
            raise UsageError(
                f"--truth {folder}: no name in it, such as {truths[0].relative_to(folder)}, "
                f"pairs with one input alone, such as {inputs[0].relative_to(root)}"
            )
        paired = {path: folder / found[name] for name, path in names.items() if name in found}
        self._leave(NO_TRUTH, [path for path in inputs if path not in paired])
        self._leave("among the truths, with no input", sorted(set(truths) - set(paired.values())))
        return cases.on_disk(root, paired)

    def _results(self, method: str, found: list[Case]) -> dict[Path, Path]:
        """A method names its results after the inputs, or after the truths."""
        folder = results_in(self._plan.results[method])
        paths = photos_in(folder, [self._plan.folder, *self._folders])
        own = Path() if found[0].is_synthetic else Path(self._plan.folder.resolve().name)
        namings = (
            {own / case.name: case for case in found},
            {own / case.name.with_name((case.truth or case.path).name): case for case in found},
        )
        tries = [
            {names[name].name: folder / path for name, path in pairs.items()}
            for names in namings
            if len(names) == len(found)
            and (pairs := match(list(names), _within(folder, paths), shared=False))
        ]
        if not tries:
            raise UsageError(
                f"--results {folder}: no name in it, such as {paths[0].relative_to(folder)}, pairs with one "
                f"input alone, such as {found[0].name}. Give it the inputs' subfolders, and one file for each"
            )
        best = max(tries, key=len)
        self._leave(f"among the results of {method}, with no input", sorted(set(paths) - set(best.values())))
        return best

    def _selected(self, found: list[Case]) -> list[Case]:
        """Those that --mixes names, by mix or by group, and the first --per-mix of each."""
        wanted = {_label(name): name for name in self._plan.mixes}
        labels = {(case.mix, case.group): {_label(case.mix), _label(case.group)} for case in found}
        for label in wanted.keys() - set().union(*labels.values()):
            mixes = ", ".join(mix for mix, _ in labels)
            raise UsageError(f"{self._plan.folder}: has no mix {wanted[label]!r}; it has {mixes}")
        counts, chosen = Counter[str](), []
        for case in found:
            counts[case.mix] += 1
            named = not wanted or labels[case.mix, case.group] & wanted.keys()
            if named and counts[case.mix] <= (self._plan.per_mix or len(found)):
                chosen.append(case)
        order = {mix: place for place, mix in enumerate(MIXES)}
        return sorted(chosen, key=lambda case: order.get(standard_name(case.mix) or "", len(order)))

    def _leave(self, reason: str, paths: Sequence[Path]) -> None:
        if paths:
            self.unmatched[reason] = names = list(map(str, paths))
            more = f", and {len(names) - _SHOWN} more (--dry-run lists all)" * (len(names) > _SHOWN)
            log.warning(
                "%d file%s %s: %s%s",
                len(names),
                "s" * (len(names) > 1),
                reason,
                ", ".join(names[:_SHOWN]),
                more,
            )


def _label(name: str) -> str:
    return standard_name(name) or name.casefold()


def _says(pattern: str, name: str) -> bool:
    return bool(re.search(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", name.lower()))


def _within(folder: Path, paths: Iterable[Path]) -> list[Path]:
    return [path.relative_to(folder) for path in paths]


def _mostly_pair(folder: Path, inputs: list[Path], other: Path, truths: list[Path]) -> bool:
    return 2 * len(match(_within(folder, inputs), _within(other, truths), shared=True)) > len(inputs)
