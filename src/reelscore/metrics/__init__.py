"""Formulas, by family. They use NumPy, and reach networks only through roles."""
