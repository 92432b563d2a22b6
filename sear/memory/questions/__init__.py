"""Questions in plain English, answered from the episodes in a store. No language model takes part."""

from sear.memory.questions.answers import Answer, ask

__all__ = ["Answer", "ask"]
