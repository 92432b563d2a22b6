"""Fetching one file over a connection that may break."""

import hashlib
import http.client
import os
import re
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path

import truststore

from sear.models.catalogue import ModelError

Progress = Callable[[int, int | None], None]  # the bytes so far, and in all if that is known
_CHUNK = 1 << 18
_TIMEOUT = 30
_PAUSES = (1.0, 4.0)  # between attempts that bring nothing new
_PASSING = (408, 429, 500, 502, 503, 504)


class _BrokenOff(Exception):
    """Another attempt may get further."""


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def download(url: str, target: Path, size: int | None, sha256: str | None, progress: Progress) -> None:
    """Complete `target`, going on from what it holds. A file with the wrong checksum is deleted."""
    for inherited in (_length(target) > 0, False):
        _persist(url, target, size, sha256 is not None, progress)
        _tag(target).unlink(missing_ok=True)
        if sha256 is None or (found := digest(target)) == sha256:
            return
        target.unlink()
        if not inherited:  # Otherwise the fault may lie in what an earlier run left.
            raise ModelError(f"{url} has the checksum {found}, not {sha256}; it was not installed")


def _persist(url: str, target: Path, size: int | None, checked: bool, progress: Progress) -> None:
    furthest, pauses = _length(target), list(_PAUSES)
    while True:
        try:
            return _attempt(url, target, size, checked, progress)
        except _BrokenOff as error:
            if _length(target) > furthest:
                furthest, pauses = _length(target), list(_PAUSES)
            elif pauses:
                time.sleep(pauses.pop(0))
            else:
                kept = "; run the command again to resume" if _length(target) else ""
                raise ModelError(f"{url}: {error}{kept}") from error


def _attempt(url: str, target: Path, size: int | None, checked: bool, progress: Progress) -> None:
    tag = _tag(target).read_text("latin-1") if _tag(target).exists() else ""
    # With neither a checksum nor the server's tag, nothing would show that two halves belong together.
    done = _length(target) if checked or tag else 0
    if done == size:
        return
    headers = {"Range": f"bytes={done}-", **({} if checked else {"If-Range": tag})} if done else {}
    with _open(url, headers, target) as response:
        if response.status != 206:
            done = 0
        elif not re.match(rf"bytes {done}-", response.headers.get("Content-Range", "")):
            target.unlink(missing_ok=True)
            raise _BrokenOff("the server sent another part of the file than was asked for")
        stated = response.headers.get("Content-Length", "")
        total = done + int(stated) if stated.isdecimal() else size
        with target.open("ab" if done else "wb") as file:
            _tag(target).write_text(response.headers.get("ETag", ""), "latin-1")
            while chunk := _read(response):
                done += file.write(chunk)
                progress(done, total)
                if size is not None and done > size:
                    break
            file.flush()
            os.fsync(file.fileno())
    if size is not None and done > size:
        target.unlink()
        _tag(target).unlink()
        raise ModelError(f"{url} is larger than the {size} bytes that were expected; it was not installed")
    if total is not None and done < total:
        raise _BrokenOff(f"the connection was cut after {done} of {total} bytes")


def _open(url: str, headers: dict[str, str], target: Path) -> http.client.HTTPResponse:
    try:
        request = urllib.request.Request(url, headers={"User-Agent": "sear", **headers})
        # The system's certificates: Python from python.org has none of its own on macOS.
        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        return urllib.request.urlopen(request, timeout=_TIMEOUT, context=context)
    except urllib.error.HTTPError as error:
        error.close()
        answer = f"the server answered {error.code} {error.reason}"
        if error.code == 416:  # What is here is no beginning of the server's file.
            target.unlink(missing_ok=True)
        elif error.code not in _PASSING:
            raise ModelError(f"{url}: {answer}; with a copy or a mirror, use --from") from error
        raise _BrokenOff(answer) from error
    except (ValueError, http.client.InvalidURL) as error:
        raise ModelError(f"{url} is not a usable address: {error}") from error
    except (OSError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        if isinstance(reason, ssl.SSLCertVerificationError):
            raise ModelError(
                f"{url}: this system does not trust the server's certificate: {reason}"
            ) from error
        raise _BrokenOff(f"no connection: {reason}") from error


def _read(response: http.client.HTTPResponse) -> bytes:
    try:
        return response.read1(_CHUNK)
    except (OSError, http.client.HTTPException) as error:
        raise _BrokenOff(f"the connection broke: {error}") from error


def _length(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _tag(target: Path) -> Path:
    return target.with_name(f"{target.name}.etag")
