"""Plans work, skips what the cache holds, and scores the rest here, on workers or on Ray."""
