"""What is known of a file that belongs to someone else and is downloaded on first use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

HUB = "https://huggingface.co"


@dataclass(frozen=True)
class Asset:
    #: The official file name.
    name: str
    #: Where it downloads from. `HF_ENDPOINT` stands in for the hub's host.
    url: str
    licence: str
    #: The published hash of the download, or its first digits. Never a made-up one.
    sha256: str | None = None
    #: False if the licence forbids commercial use; said before the download.
    commercial: bool = True
    kind: Literal["weights", "suites"] = "weights"
    #: The folder that tells a common name, such as `config.json`, from its namesakes.
    folder: str = ""
    #: The file's path inside the download, if that is a zip archive.
    member: str | None = None
    #: Other names under which a user's copy may be, such as in another format.
    aliases: tuple[str, ...] = ()
    #: Makes the file that is kept out of the download, such as a table out of source code.
    convert: Callable[[bytes], bytes] | None = None

    @property
    def label(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @property
    def file_sha256(self) -> str | None:
        """The published hash of the file that is kept, where that is the download itself."""
        return None if self.member or self.convert else self.sha256


def hub_file(repo: str, name: str, licence: str, **details: Any) -> Asset:
    """A file of a model repository on the Hugging Face hub, kept in a folder of that name."""
    details.setdefault("folder", repo.split("/")[-1])
    return Asset(name, f"{HUB}/{repo}/resolve/main/{name}", licence, **details)


def suite_file(label: str, source: str, sha256: str, licence: str, **details: Any) -> Asset:
    """A suite's file: `label` is its path under `REELSCORE_SUITES`.

    `source` is `owner/repository/commit/path` on GitHub.
    """
    folder, _, name = label.rpartition("/")
    url = f"https://raw.githubusercontent.com/{source}"
    return Asset(name, url, licence, sha256, kind="suites", folder=folder, **details)
