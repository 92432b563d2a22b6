"""Faults that are the input's or the user's, not SEAR's. Their messages are fit to show as they are."""


class SearError(Exception):
    """The base of every error that SEAR raises on purpose."""


class UsageError(SearError):
    """A setting, a flag or a step is wrong. On the command line the exit status is 2."""


class PhotoError(SearError):
    """One photo cannot be read, restored or written. A batch goes on."""


class StoreError(SearError):
    """The memory store cannot be used."""
