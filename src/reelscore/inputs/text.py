"""A user's file as text, whichever way their editor or spreadsheet encoded it."""

import codecs
import re
from pathlib import Path

from reelscore.errors import InputError

MAX_BYTES = 128 * 2**20
MAX_ROWS = 500_000
SIZE_LIMIT = f"{MAX_BYTES // 2**20} MiB"

# UTF-32 comes first: its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
# Western text has accents here and there. Whole words of high bytes are another script.
_OTHER_SCRIPT = re.compile(rb"[\xa1-\xff][\x80-\xff]{3}")
_UTF8_CHARACTER = re.compile(rb"[\xc2-\xc5][\x80-\xbf]|[\xe2-\xe8\xef\xf0][\x80-\xbf]{2}")


def read_bytes(path: Path) -> bytes:
    """The file's content, refused unread if it is past the size limit."""
    try:
        with path.open("rb") as file:
            # A pipe has no size, so the read is bounded as well.
            data = None if path.stat().st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
    except OSError as error:
        cause = "it is a folder" if path.is_dir() else error.strerror
        raise InputError(f"{path}: cannot be read ({cause}). Check the path.") from None
    if data is None or len(data) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {SIZE_LIMIT}. Is it the right file?")
    return data


def read_text(path: Path) -> str:
    """The file's text, without a byte-order mark and with plain line feeds."""
    return decode_text(read_bytes(path), str(path))


def decode_text(data: bytes, name: str) -> str:
    """Decode UTF-8, UTF-16, UTF-32 or Windows-1252. `name` stands for the file in messages."""
    encoding = _marked_encoding(data)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        western = None if encoding else _as_western(data)
        if western is None:
            raise InputError(_undecodable(data, name, error)) from None
        text = western
    if "\0" in text:
        raise InputError(f"{name}: holds binary data, not text. Is it the right file?")
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    # Joining files that each have a mark leaves marks at the start of later lines.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n").removesuffix("\x1a")
    if text.startswith("```") and text.rstrip().endswith("\n```"):  # pasted from a chat or a page
        return text[text.index("\n") : text.rindex("```")]
    return text


def _marked_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # UTF-16 without a mark: every other byte of Latin text is zero.
    even, odd = data[:64:2], data[1:64:2]
    if odd.count(0) > len(odd) // 2 and 0 not in even:
        return "utf-16-le"
    if even.count(0) > len(even) // 2 and 0 not in odd:
        return "utf-16-be"
    return None


def _as_western(data: bytes) -> str | None:
    if _OTHER_SCRIPT.search(data) or _UTF8_CHARACTER.search(data):
        return None
    try:
        return data.decode("cp1252")
    except UnicodeDecodeError:
        return None


def _undecodable(data: bytes, name: str, error: UnicodeDecodeError) -> str:
    if error.reason in ("unexpected end of data", "truncated data"):
        return f"{name}: ends in the middle of a character, so it is cut short. Copy it again."
    if error.encoding == "utf-8" and b"\0" in data:
        return f"{name}: holds binary data, not text. Is it the right file?"
    line = data.count(b"\n", 0, error.start) + 1
    return f"{name}, line {line}: the text's encoding is unknown or mixed. Save the file as UTF-8."
