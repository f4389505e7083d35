"""Finding an asset on this machine, or fetching it."""

import logging
import os
import re
import shutil
import zipfile
from pathlib import Path, PurePosixPath

from reelscore.assets.asset import HUB, Asset
from reelscore.assets.digest import read_sha256, value_sha256
from reelscore.assets.home import folder_from, home
from reelscore.errors import AssetError
from reelscore.files import replacing, write_bytes

log = logging.getLogger(__name__)


def place(asset: Asset) -> Path:
    """Where a download is kept, and where a user can put the file by hand."""
    return home() / asset.kind / asset.label


def locate(asset: Asset) -> Path | None:
    """The asset's file if it is already here. The user's folders come before our own."""
    if asset.kind == "suites":
        suites = folder_from("REELSCORE_SUITES")
        if suites and (suites / asset.label).is_file():
            return suites / asset.label
    elif (cache := folder_from("VBENCH_CACHE_DIR")) and (found := _search(cache, asset)):
        return found
    return place(asset) if place(asset).is_file() else _in_hub_cache(asset)


def obtain(asset: Asset) -> Path:
    """The asset's file, downloaded if need be. A failed download leaves nothing in its place."""
    if found := locate(asset):
        return found
    from filelock import FileLock

    from reelscore.assets.download import DownloadError, address

    source = re.sub(r"//[^/@]*@", "//", address(asset.url))  # Without a mirror's password.
    if not asset.commercial:
        log.warning("%s is for non-commercial use only (%s).", asset.label, asset.licence)
    partial = home() / "downloads" / value_sha256(asset.url)[:16]
    try:
        partial.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(partial.with_suffix(".lock")):
            if not place(asset).is_file():
                log.info("Downloading %s (%s) from %s", asset.label, asset.licence, source)
                _fetch(asset, partial)
    except (DownloadError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) and error.strerror else error
        what = f"its member {asset.member}" if asset.member else "it"
        raise AssetError(
            f"{asset.label} could not be downloaded from {source}: {cause}. "
            f"Try again, or fetch it by hand and put {what} at {place(asset)}."
        ) from None
    return place(asset)


def _fetch(asset: Asset, partial: Path) -> None:
    from reelscore.assets.download import DownloadError, download

    # An archive stays, since it may hold other assets.
    archive = partial.with_suffix(".zip")
    source = archive if archive.is_file() else partial
    if source == partial:
        download(asset.url, partial, asset.label)
    try:
        _verify(asset, source)
        if asset.member:
            _extract(source, asset.member, place(asset))
            source.replace(archive)
        elif asset.convert:
            write_bytes(place(asset), asset.convert(source.read_bytes()))
            source.unlink()
        else:
            with replacing(place(asset)) as temporary:
                shutil.move(source, temporary)
    except (ValueError, zipfile.BadZipFile) as error:
        source.unlink()
        raise DownloadError(f"what arrived is not that file ({error})") from None


def _verify(asset: Asset, path: Path) -> None:
    if asset.sha256:
        if not (digest := read_sha256(path)).startswith(asset.sha256):
            raise ValueError(f"its SHA-256 is {digest[:12]}..., not {asset.sha256[:12]}...")
        return
    # With no hash published, catch what usually goes wrong: a login page, or a cut archive.
    with path.open("rb") as file:
        head = file.read(64)
    if not head or head.lstrip().lower().startswith((b"<!doctype", b"<html", b"<?xml")):
        raise ValueError("it is empty or a web page")
    if head.startswith(b"PK"):
        zipfile.ZipFile(path).close()
    elif asset.name.endswith((".pth", ".pt", ".bin", ".tar")) and not head.startswith(b"\x80"):
        raise ValueError("it is not a PyTorch checkpoint")


def _extract(path: Path, member: str, target: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if PurePosixPath(name).match(member)]
        if not names:
            raise ValueError(f"the archive holds no {member}")
        with (
            archive.open(min(names, key=len)) as packed,
            replacing(target) as temporary,
            temporary.open("wb") as file,
        ):
            shutil.copyfileobj(packed, file)


def _search(root: Path, asset: Asset) -> Path | None:
    seen = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders.sort()
        path = Path(folder, next((name for name in asset.aliases if name in names), asset.name))
        # The hub's own cache calls the folder `models--owner--name`.
        named = not asset.folder or any(part.endswith(asset.folder) for part in path.parts)
        if path.name in names and named and path.is_file():
            return path
    return None


def _in_hub_cache(asset: Asset) -> Path | None:
    """The copy that `transformers` or `hf download` has left, if any."""
    match = re.fullmatch(rf"{HUB}/([^/]+/[^/]+)/resolve/main/(.+)", asset.url)
    if not match or asset.member or asset.convert:
        return None
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(match[1], match[2])
    return Path(found) if isinstance(found, str) else None
