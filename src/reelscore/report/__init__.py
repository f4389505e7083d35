"""HTML and terminal views of runs."""
