from support.judging import server  # noqa: F401
