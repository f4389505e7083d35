"""VideoScience-Bench: five ratings of a generated experiment, by a judge."""
