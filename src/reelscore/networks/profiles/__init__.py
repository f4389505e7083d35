"""Which network fills each role in each profile, a file per family. None imports torch."""
