"""Resumable downloads."""

import os
import time
from contextlib import suppress
from pathlib import Path

import requests

from reelscore.assets.asset import HUB
from reelscore.progress import progress

_ATTEMPTS = 3
_BLOCK_BYTES = 1 << 16


class DownloadError(Exception):
    """The cause of a failed download, in a few words."""


class _Interrupted(DownloadError):
    """A failure that another attempt may get past."""


def address(url: str) -> str:
    """The address that is really asked, once `HF_ENDPOINT` has had its say."""
    endpoint = os.environ.get("HF_ENDPOINT", "").strip().rstrip("/")
    return endpoint + url.removeprefix(HUB) if endpoint and url.startswith(HUB + "/") else url


def download(url: str, partial: Path, label: str) -> None:
    """Complete `partial` from `url`, going on from the bytes that it already holds."""
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise DownloadError("HF_HUB_OFFLINE is set")
    for attempt in range(1, _ATTEMPTS):
        with suppress(_Interrupted):
            return _transfer(url, partial, label)
        time.sleep(attempt / 2)
    return _transfer(url, partial, label)


def _transfer(url: str, partial: Path, label: str) -> None:
    have = partial.stat().st_size if partial.exists() else 0
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
    timeout = float(os.environ.get("HF_HUB_DOWNLOAD_TIMEOUT") or 30)
    try:
        with requests.get(address(url), headers=headers, stream=True, timeout=timeout) as reply:
            _check_status(reply, partial)
            resumed = reply.status_code == requests.codes.partial_content
            length = int(reply.headers.get("Content-Length", 0)) or None
            with (
                partial.open("ab" if resumed else "wb") as file,
                progress(f"Downloading {label}", length, "bytes") as advance,
            ):
                for block in reply.iter_content(_BLOCK_BYTES):
                    advance(file.write(block))
            if length and reply.raw.tell() < length:
                raise _Interrupted("the transfer was cut short")
    except requests.RequestException as error:
        # The library's own text can hold a proxy's password.
        raise _Interrupted(_cause(error)) from None


def _check_status(reply: requests.Response, partial: Path) -> None:
    status = reply.status_code
    cause = f"the server answered {status} {reply.reason}".strip()
    if status == requests.codes.range_not_satisfiable:
        partial.unlink(missing_ok=True)
        raise _Interrupted(cause)
    if status == requests.codes.too_many_requests or status >= 500:
        raise _Interrupted(cause)
    if status not in (requests.codes.ok, requests.codes.partial_content):
        raise DownloadError(cause)


def _cause(error: requests.RequestException) -> str:
    errors = requests.exceptions
    causes = {
        errors.ProxyError: "the proxy could not be reached, or refused",
        errors.SSLError: "the server's certificate was not accepted",
        errors.Timeout: "the server did not answer in time",
        errors.ChunkedEncodingError: "the transfer was cut short",
        errors.ConnectionError: "the connection failed",
    }
    return next((text for kind, text in causes.items() if isinstance(error, kind)), "bad address")
