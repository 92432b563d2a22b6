"""Why a question got no answer. A fault's own text is SEAR's, never the server's, and so is fit to store."""


class Fault(Exception):
    """`advice` is for the terminal only: the fix, or the server's words without the key."""

    attempts = 1  # A question is put this many times at most.

    def __init__(self, reason: str, advice: str = "") -> None:
        super().__init__(reason)
        self.in_full = f"{reason}; {advice}" if advice else reason


class Misconfigured(Fault):
    """The key, the model's name or the address is wrong."""


class Unavailable(Fault):
    """The server is down or busy. `pause` is how many seconds it asked to be left alone."""

    attempts = 3

    def __init__(self, reason: str, advice: str = "", pause: float | None = None) -> None:
        super().__init__(reason, advice)
        self.pause = pause


class TimedOut(Unavailable):
    attempts = 2


class Rejected(Fault):
    """The server will not take this request, though it may take others."""


class Adjusted(Rejected):
    """The request did not suit this server, and the next one will be put differently."""

    attempts = 8  # Each optional parameter can be objected to once, and each limit on the answer.


class TooLong(Rejected):
    """The prompt and the room for the answer are more than the model's context holds."""


class Unusable(Fault):
    """The model answered, but not the question."""

    attempts = 2


class Refused(Unusable):
    attempts = 1


class NotAsked(Fault):
    """The budget is spent, or a breaker is open."""
