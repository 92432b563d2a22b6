"""Keeping standard output for the results, and the terminal safe from what names hold."""

import contextlib
import ctypes
import os
import re
import sys
from collections.abc import Iterator
from typing import TextIO

# Control characters but the tab and the line feed, and those that reorder text.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


@contextlib.contextmanager
def own_output() -> Iterator[TextIO]:
    """The only way to standard output. What Python, native code or a child prints goes to standard error."""
    usual = sys.stdout
    is_the_real_one = usual is not None and usual is sys.__stdout__
    with contextlib.redirect_stdout(sys.stderr):
        if not is_the_real_one:  # It is closed, or a caller has redirected it.
            yield usual or sys.stderr
            return
        usual.flush()
        results = os.fdopen(os.dup(1), "w", encoding=usual.encoding, errors=usual.errors)
        os.dup2(2, 1)
        try:
            yield results
        finally:
            with contextlib.suppress(OSError):
                usual.flush()
            ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
            os.dup2(results.fileno(), 1)
            with contextlib.suppress(OSError):  # The write that failed has said so.
                results.close()
