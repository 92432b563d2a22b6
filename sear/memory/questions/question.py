"""Reading a question: the tools and faults that it names, and what it takes for granted."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

from sear.memory.questions import lexicon

ANY_SEVERITY = (1, 2, 3, 4)
# Each name that is found gives way to a mark with its number, so that none of its words is read twice.
_MARK = r"<\d+>"
_MISREAD = {
    r"rain[ -]streak\w*|streaks of rain": "rain",
    r"_blur": " blur",
    r"low_res": "low res",
    "\u2019": "'",
}
_VERDICTS = "|".join((lexicon.BAD, lexicon.GOOD, lexicon.CURE))
_CUES = "|".join((_VERDICTS, lexicon.BEST, lexicon.ORDER, lexicon.NEGATION))
_WORD = r"(?:the |a |an |my )?([a-z][\w.-]*)"
# Places where only the name of a tool or of a fault makes sense.
_SLOTS = (
    rf"\b(?:does|did|is|can|will|would|has|makes|come|since|that) {_WORD} (?:do|change|perform|fare|beat"
    rf"|any|so|the|a|an|is|always|better|gain|add|compare|outperform|{_VERDICTS})s?\b",
    rf"\b(?:use|using|run|running|apply|applying|try|than|vs|versus|beats?|effect of|called|named) {_WORD}",
    rf"\b(?:good|effective|useful|reliable) is {_WORD}",
    rf"\b{_WORD} (?:or|vs|versus|before|after) {_MARK}",
    rf"{_MARK} (?:or|before|after|and) {_WORD}$",
    rf"\b(?:for|on|against|with|fix|fixes|remove|removes|about) {_WORD}(?: (?:photo|image|picture|shot)s?)?$",
)


@dataclass(frozen=True)
class Mention:
    """task: the fault that is named, or that the named tool treats; BLUR stands for either blur.
    loosely: as in "denoising", which may mean the tool or only its task.
    """

    task: str
    tool: str | None = None
    severities: tuple[int, ...] = ANY_SEVERITY
    loosely: bool = False


@dataclass(frozen=True)
class Question:
    """text: with a mark for each mention. mentions: by mark, in the order of the text.
    strangers: what it seems to ask about that is neither a known tool nor a fault.
    """

    text: str
    mentions: dict[str, Mention]
    strangers: tuple[str, ...]

    def says(self, words: str) -> bool:
        return bool(re.search(rf"(?<![\w'])(?:{words})(?![\w'])", self.text))

    @property
    def tools(self) -> list[str]:
        return list(dict.fromkeys(m.tool for m in self.mentions.values() if m.tool))

    @property
    def tasks(self) -> list[str]:
        return list(dict.fromkeys(m.task for m in self.mentions.values()))

    @property
    def faults(self) -> dict[str, tuple[int, ...]]:
        """Those that it names as damage, with the severities that are meant."""
        named = sorted((m for m in self.mentions.values() if not m.tool), key=lambda m: -len(m.severities))
        return {mention.task: mention.severities for mention in named}

    @property
    def presumes(self) -> bool:
        return self.says(lexicon.PRESUMES)

    @property
    def is_negative(self) -> bool:
        return self.says(lexicon.BAD) != self.says(lexicon.NEGATION)

    @property
    def is_yes_or_no(self) -> bool:
        opens = re.search(rf"(?:^|[,:.] )(?:{lexicon.YES_OR_NO})\b", self.text)
        return bool(opens) and not self.says("or|what|which|how") and not self.presumes

    def claimed_order(self) -> tuple[str, str] | None:
        """The two tasks in the order that it suggests, if it does."""
        for first, second in pairwise(self.mentions):
            tasks = self.mentions[first].task, self.mentions[second].task
            between = self.text.partition(first)[2].partition(second)[0]
            if tasks[0] != tasks[1] and re.search(rf"\b(?:{lexicon.ORDER})\b", between):
                later = re.search(rf"\b(?:{lexicon.LATER})\b", between) and "followed by" not in between
                return tasks[::-1] if later else tasks
        return None


def read(question: str, tools: Mapping[str, str], blur: str) -> Question:
    """`tools` gives the task of each tool that memory knows. `blur` is the kind to assume."""
    text = re.sub(r"[<>\"`?!()\s]+", " ", question.lower())
    for pattern, meant in _MISREAD.items():
        text = re.sub(pattern, meant, text)
    found: dict[str, Mention] = {}

    def mark(pattern: str, mention: Mention) -> None:
        def marked(_: re.Match[str]) -> str:
            found[name := f"<{len(found)}>"] = mention
            return name

        nonlocal text
        text = re.sub(rf"(?<![\w<-])(?:{pattern})(?![\w>]|-x\d)", marked, text)

    for tool in sorted(tools, key=len, reverse=True):
        spelling = "[- _]?".join(map(re.escape, re.split("[-_]", tool.lower())))
        mark(rf"{spelling}(?::[\d.]+)?(?!-\w)", Mention(tools[tool], tool))
        mark(
            rf"{re.escape(tool.lower().removesuffix('e'))}(?:ing|ed|er)",
            Mention(tools[tool], tool, loosely=True),
        )
    for fault, pattern in lexicon.faults(tools.values()).items():
        mark(pattern, Mention(fault))
    text = " ".join(text.split()).strip(" .")
    mentions = {}
    for name in re.findall(_MARK, text):
        if not re.search(rf"\b(?:without|but no|but not|and no) (?:any )?{name}", text):
            mentions[name], text = _graded(found[name], name, text)
    return Question(text, _settled(mentions, text, blur), _strangers(text))


def _graded(mention: Mention, name: str, text: str) -> tuple[Mention, str]:
    """A fault with its severity, and the text without the words that gave it."""
    if mention.tool:
        return mention, text
    scale = r"(?:level|severity|grade|strength)(?: of)?"
    after = (
        rf"{name}(?: \w+)?(?: (?:at|of|is))? {scale} (\d{{1,3}})|{name}(?: at)? (\d{{1,3}})\b(?! ?db|\.\d)"
    )
    if match := re.search(rf"{after}|{scale}[ -](\d{{1,3}}) {name}", text):
        return Mention(mention.task, None, (int(next(filter(None, match.groups()))),)), text
    for words, severities in lexicon.SEVERITIES.items():
        graded = (
            rf"\b(?:{words})(?: of| amounts? of)? {name}|{name} (?:is|gets|that is) (?:only )?(?:{words})\b"
        )
        if re.search(graded, text):
            return Mention(mention.task, None, severities), re.sub(graded, name, text)
    return mention, text


def _settled(mentions: dict[str, Mention], text: str, blur: str) -> dict[str, Mention]:
    """In "which tool is best for denoising", no tool is meant; beside a tool for blur, "blur" is its kind."""
    blur = next((m.task for m in mentions.values() if m.task in lexicon.BLURS), blur)
    settled = {}
    for name, mention in mentions.items():
        as_verb = re.search(rf"\b(?:to|i|you|we|for|at) {name}", text) and re.search(lexicon.WHICH_TOOL, text)
        as_task = mention.loosely and re.search(rf"\b(?:for|at) {name}|{name} (?:tool|method)", text)
        if mention.tool and (as_task or (as_verb and sum(bool(m.tool) for m in mentions.values()) == 1)):
            mention = Mention(mention.task)
        if mention.task == lexicon.BLUR:
            mention = Mention(blur, None, mention.severities)
        settled[name] = mention
    return settled


def _strangers(text: str) -> tuple[str, ...]:
    foreign = re.findall(rf"\b(?:{lexicon.FOREIGN})\b", text)
    technical = re.findall(r"\b[a-z-]+\d[\w-]*|\b[\w-]+(?:net|gan|former)\b", text)
    placed = [word for slot in _SLOTS for word in re.findall(slot, text)]
    unknown = [
        word
        for word in (*technical, *placed)
        if word.strip(".") not in lexicon.PLAIN and not re.fullmatch(rf"{_CUES}|\w+ly|x[24]|level-\d", word)
    ]
    return tuple(dict.fromkeys([*foreign, *unknown]))
