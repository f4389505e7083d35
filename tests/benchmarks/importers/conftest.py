from support.imports import case  # noqa: F401
