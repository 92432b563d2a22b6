"""The vision-language model: a second opinion, an agenda and a judge.

Until a model is named, nothing here imports `openai` or opens a connection.
"""

from collections.abc import Callable

from sear.imaging.proxy import Proxy
from sear.llm import pictures, questions
from sear.llm.advisor import LlmAdvisor
from sear.llm.consultation import Consultation, Line
from sear.llm.faults import Fault, Unusable
from sear.planning.advisor import Advisor
from sear.settings import Settings

__all__ = ["advisor_for", "check"]


def advisor_for(settings: Settings) -> Callable[[Proxy, list[str]], Advisor]:
    """Makes the advisor of each photo, from its proxy and its notes. Called once a run."""
    if not (settings.llm_model and settings.llm_jobs) or settings.steps:
        return Advisor
    line = Line(settings)
    return lambda source, notes: LlmAdvisor(source, notes, Consultation(line))


def check(settings: Settings) -> tuple[bool, str]:
    """Whether the MLLM is usable, and one line that says so or gives the fix. It is sent grey squares."""
    if not settings.llm_model:
        return False, "none is named; set SEAR_LLM_MODEL, and SEAR_LLM_URL for any server but OpenAI's"
    line = Line(settings)
    answers = f"{settings.llm_model} answers at {line.server.endpoint.url}"
    try:
        Consultation(line).insist(questions.comparison(pictures.blank(), pictures.blank()))
    except Unusable as fault:
        return True, f"{answers}, but {fault}; expect the built-in parts to take over often"
    except Fault as fault:
        return False, fault.in_full
    return True, answers
