"""The Python API, a file per job. The command line and WorldFoundry's flags both call it."""
