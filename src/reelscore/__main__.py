"""`python -m reelscore`."""

from reelscore.cli import main

main()
