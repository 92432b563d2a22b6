"""Keeps a run from waiting, photo after photo, on something that keeps failing."""

FIRST_REST, LONGEST_REST = 4, 64


class Breaker:
    """After `patience` failed photos in a row it rests for some, and twice as many after each new failure.

    It counts photos, not seconds, so the same faults give the same run.
    """

    def __init__(self, patience: int) -> None:
        self._patience, self._failures, self._resting = patience, 0, 0
        self.reason = ""

    @property
    def tripped(self) -> bool:
        return self._failures >= self._patience

    def admits(self) -> bool:
        """Asked once a photo."""
        resting, self._resting = self._resting, max(0, self._resting - 1)
        return not resting

    def succeeded(self) -> None:
        self._failures = 0

    def failed(self, reason: str, *, hopeless: bool = False) -> None:
        self.reason, self._failures = reason, self._failures + 1
        if hopeless:
            self._resting = LONGEST_REST
        elif self.tripped:
            self._resting = min(LONGEST_REST, FIRST_REST << (self._failures - self._patience))
