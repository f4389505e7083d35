"""Roles, the networks that fill them in each profile, and the pool of loaded networks.

Nothing here imports torch until a network is asked for.
"""

import gc
import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from reelscore.assets.asset import Asset
from reelscore.assets.digest import file_sha256
from reelscore.assets.store import obtain
from reelscore.collector import uncollected
from reelscore.errors import AssetError

if TYPE_CHECKING:
    from reelscore.networks.runtime import Runtime

T_co = TypeVar("T_co", covariant=True)
T = TypeVar("T")

PROFILES = ("official", "lite")
PRECISIONS = ("float32", "float16", "bfloat16", "int8")


@dataclass(frozen=True)
class NetworkSpec:
    name: str
    #: `module:Class` under `reelscore.networks`, called with the assets' paths and a Runtime.
    loader: str
    assets: tuple[Asset, ...] = ()
    #: Raised when the network or its preprocessing changes, so that cached results expire.
    version: int = 1


@dataclass(frozen=True)
class Role(Generic[T_co]):
    """A job that a metric needs done. The type argument is the Protocol of whatever does it."""

    name: str
    official: NetworkSpec | None
    #: None where no sound small model exists: the role's metrics are then unavailable.
    lite: NetworkSpec | None = None

    def spec(self, profile: str) -> NetworkSpec | None:
        return self.lite if profile == "lite" else self.official


class Networks:
    """Loads each network once, on first use."""

    def __init__(self, profile: str, device: str = "auto", precision: str = "float32") -> None:
        self.profile, self.device, self.precision = profile, device, precision
        #: The hashes that results are being cached under. Other weights are refused.
        self.digests: dict[Asset, str] = {}
        self._loaded: dict[NetworkSpec, Any] = {}
        self._broken: dict[NetworkSpec, str] = {}
        self._lock = threading.RLock()

    @cached_property
    def runtime(self) -> "Runtime":
        from reelscore.networks.runtime import Runtime

        return Runtime.choose(self.device, self.precision)

    def get(self, role: Role[T]) -> T:
        spec = role.spec(self.profile)
        if spec is None:
            raise AssetError(f"The {self.profile} profile has no network for {role.name}.")
        with self._lock:
            if spec in self._broken:
                raise AssetError(self._broken[spec])
            if spec not in self._loaded:
                try:
                    self._loaded[spec] = self._load(spec)
                except AssetError as error:
                    self._broken[spec] = str(error)
                    raise
            return cast(T, self._loaded[spec])

    def keep_only(self, specs: Collection[NetworkSpec]) -> None:
        """Free the memory of every other network."""
        with self._lock:
            if unused := [spec for spec in self._loaded if spec not in specs]:
                for spec in unused:
                    del self._loaded[spec]
                gc.collect()

    def expect(self, digests: Mapping[Asset, str]) -> None:
        """Use the weights with these hashes: drop networks that were loaded from others."""
        if changed := {a for a, digest in digests.items() if self.digests.get(a) != digest}:
            self.keep_only([spec for spec in self._loaded if changed.isdisjoint(spec.assets)])
            self.digests |= digests

    def retry(self) -> None:
        """Give the networks that failed to load another chance."""
        self._broken.clear()

    @property
    def used_device(self) -> str | None:
        """The kind of device that `auto` turned out to mean; None while no network has loaded."""
        return self.runtime.device.type if "runtime" in vars(self) else None

    @uncollected()
    def _load(self, spec: NetworkSpec) -> Any:
        module, name = spec.loader.split(":")
        paths = [obtain(asset) for asset in spec.assets]
        for asset, path in zip(spec.assets, paths, strict=True):
            if asset in self.digests and file_sha256(path) != self.digests[asset]:
                raise AssetError(
                    f"{path} is not the file that this run began with. "
                    "Give every machine the same weights, and run again."
                )
        return getattr(import_module(f"reelscore.networks.{module}"), name)(paths, self.runtime)
