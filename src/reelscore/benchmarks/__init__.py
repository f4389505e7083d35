"""The benchmarks. Each is a package with `options.py` and `benchmark.py`."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from reelscore.errors import UsageError

if TYPE_CHECKING:
    from reelscore.benchmarks.base import Benchmark

NAMES = tuple(
    sorted(
        path.parent.name.replace("_", "-") for path in Path(__file__).parent.glob("*/benchmark.py")
    )
)
#: The names of VBench++'s three variants together, which `import` makes from their runs.
JOINED = ("vbench-plus-plus", "vbench++")


def get_benchmark(name: str) -> "Benchmark":
    joined = name.strip().lower() in JOINED
    module = (
        import_module(f"{__name__}.importers.variants") if joined else _module(name, "benchmark")
    )
    benchmark: Benchmark = module.BENCHMARK
    return benchmark


def get_options(name: str) -> type[Any]:
    """The dataclass of a benchmark's own options. Quick to import."""
    options: type[Any] = _module(name, "options").Options
    return options


def _module(name: str, part: str) -> Any:
    package = name.strip().lower().replace("-", "_")
    if package.replace("_", "-") not in NAMES:
        raise UsageError(f"There is no benchmark {name!r}. Choose from {', '.join(NAMES)}.")
    return import_module(f"{__name__}.{package}.{part}")
