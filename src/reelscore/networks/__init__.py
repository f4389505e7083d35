"""Networks with their preprocessing, and the profiles that give them roles."""
