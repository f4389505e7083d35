"""One tolerant reader for the tables and JSON files that users bring."""
