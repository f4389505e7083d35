from support.imports import case  # noqa: F401
from support.judging import server  # noqa: F401
