"""The words that a question is read by, as regular expressions over lower-case text."""

import re
from collections.abc import Iterable

from sear.plugins.degradation import DEGRADATIONS
from sear.plugins.registry import degradations

BLUR, BLURS = "blur", ("defocus_blur", "motion_blur")  # A question about either is asked of both.
_ANY_BLUR = r"(?:de-?|un)?blur\w*|sharpen\w*|fuzz\w*|soft(?:ness)?"
SEVERITIES = {
    r"slight\w*|mild\w*|light(?:ly)?|faint\w*|little|bit|minor|weak|thin|subtle|touch|low": (1,),
    r"moderate\w*|medium|middling|somewhat": (2,),
    r"strong\w*": (3,),
    r"severe\w*|extreme\w*": (4,),
    r"heav\w+|very|dense|thick|lots?|really|bad(?:ly)?|terribl\w+|awful\w*|high\w*|serious\w*|intense": (
        3,
        4,
    ),
}
# Damage that people ask about and that no plugin may have declared.
FOREIGN = (
    r"snow\w*|red[ -]?eyes?|moir[eé]|vignett\w+|glare|(?:lens )?flares?|watermarks?"
    r"|over[ -]?expos\w+|blown\w*|sepia|torn|tears|stain\w*|banding"
    r"|colou?r fring\w+|chromatic \w+|reflections?|distort\w+|underwater|mou?ld\w*"
)

COUNT = r"how many|number of|count|ever seen|have you (?:seen|met|had)"
ORDER = (
    r"before\w*|after\w*|first|order\w*|sequenc\w+|then|prior|ahead|preced\w+|follow\w*|earl(?:y|ier)"
    r"|last(?! (?:night|week|year|time))|later?|start\w*|begin\w*|second|lead with|priorit\w+"
)
LATER = r"after\w*|follows?|following|last|later?|second|behind"
# Only before a word of praise or of use: "I can't stand it" denies nothing about a tool.
NEGATION = (
    r"(?:not|never|no|\w+n't|doesnt|dont|cannot|rarely|seldom|hardly)(?= (?:(?!know|sure|idea)\S+ ){0,3}"
    r"(?:work|help|good|effective|useful|use|tr[yi]|run|do\b|appl|w[io]n|best|better|beat|pick|cho|recommend"
    r"|succe|worth|pay|remov|fix|improv|hurt|harm|fail|worse|before|after|first|test|bother|go\b|a good))"
)
HARM = (
    r"hurts?|hurting|harm\w*|ruin\w*|spoil\w*|degrades?|backfir\w+|wreck\w*|destroy\w*|damages|worsen\w*"
    r"|(?:make|made|making)\w* (?:\S+ ){0,4}worse|counter-?productive"
)
BAD = (
    rf"{HARM}|fail\w*|wrong|wors[et]|los(?:e|es|t|ing|er|ers|ses)|bad(?:ly)?|poor\w*|useless|avoid\w*"
    r"|pitfalls?|mistakes?|traps?|gotchas?|(?:the|known|any|what) (?:problem|issue)s?|risk\w*"
    r"|(?:watch|look) out|(?:fall|break)s? down|lets? (?:\w+ )?down|shortcomings?|limitations?|regret\w*"
    r"|beware|careful|wary|weak\w*|steer clear|(?:stay|keep) away|inferior|under-?perform\w*|disappoint\w*"
    r"|terrible|awful|ineffective|struggl\w+|flops?|waste\w*|downsides?|drawbacks?|danger\w*|reject\w*|least"
    r"|caveats?|beaten|falls? short|warn\w*|errors?|awry|unreliabl\w+|pointless|unsuccess\w+"
)
BEST = (
    r"best|tops?|champion|win(?:s|ner|ning)?|won|prefer\w*|favou?r\w*|go-to|ideal|optimal|strongest"
    r"|most \w+|first choice|right (?:tool|choice|one)|recommend\w*|always (?:pick|choose|use)\w*|unbeat\w+"
    r"|number one|leading|everything|every other|all (?:the )?others?"
)
COMPARATIVE = (
    r"than|beat\w*|out(?:perform|do|scor|class)\w*|(?:su|in)[fp]erior|better|worse|los\w+|win\w*|over|ahead"
    r"|behind|trails?|prefer\w*"
)
GOOD = r"help\w*|works?|working|good|well|great|effective|useful|improv\w+|worth\w*|succe\w+|pays?|reliabl\w+"
CURE = (
    r"remov\w+|fix\w*|undo\w*|cur(?:e|es|ing)|reduc\w+|correct\w*|repair\w*|clear\w*|rid|treat\w*|eliminat\w+"
    r"|clean\w*|takes? (?:out|away)|(?:tool|remedy|meant|made|used) for|against"
)
PRESUMES = (
    r"why|how come|since|given|because|what makes|explain|reason|seeing|considering|knowing|what causes"
)
YES_OR_NO = r"is|are|does|do|did|has|have|can|could|should|will|would|was|must|\w+n't"
WHICH_TOOL = (
    r"(?:which|what)(?:'s| is| are)?(?: \w+){0,3} (?:tool|way|method|option|step)s?|how (?:do|can|should|to)"
    r"|best way|use to"
)

# Words that may stand where a tool's or a fault's name could, and name neither.
_PLAIN = """
a about across after again against all also always an and another any anybody anyone anything applied apply
applying approach approaches are around as at average back be been before being best better between both but
by can case cases certain choice choose combination combined come comes common compared could damage damaged
data db deal dealing decibels did do does doing done each earlier effect effects either else episode
episodes especially even ever every everything evidence exactly experience far fault faults file files first
fix fixes fixing for frame frames from gain gains general generally get gets give go goes going good had
handle handling has have help her here his how i if image images in input inputs instead into is issue
issues it its just kind kinds know landscape landscapes last later learned learnt least less level like look
looks lot me memory method methods mine more most mostly much my need normally not nothing now of off often
old on once one ones only option options or order other others our out over overall particular past people
photo photograph photographs photos pic pics pick picture pictures pipeline please plus portrait portraits
practice problem problems process quality rather really recipe record records restoration restore restoring
result results run running runs same scan scans scene scenes score sear see seen severity shot shots should
snapshot snapshots so some someone something sort step steps still strength stuff such sure taken tell tend
tends than that the their them then there these they thing things this those time times to together too tool
tools trajectory tried try two type typical typically up us use used using usual usually versus very vs was
way we weather were what whatever when where whether which while who will with without work workflow
workflows works would you your
"""
PLAIN = frozenset(_PLAIN.split())


def faults(remembered: Iterable[str]) -> dict[str, str]:
    """What each degradation is called, in the order of looking: "dark corners" before darkness.

    One whose plugin has been removed still answers to its name.
    """
    kinds, found = degradations(), {}
    for name in sorted(dict.fromkeys([*kinds, *sorted(remembered)]), key=lambda name: name in DEGRADATIONS):
        words, names = (
            (kinds[name].words, (kinds[name].label, *kinds[name].aliases)) if name in kinds else ((), ())
        )
        spellings = ("[ _-]".join(map(re.escape, re.split("[ _]", each.lower()))) for each in (name, *names))
        found[name] = "|".join([*words, *spellings])
    return found | {BLUR: _ANY_BLUR}
