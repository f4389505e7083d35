"""VideoVerse: the order of events, and yes-or-no checks, by a judge."""
