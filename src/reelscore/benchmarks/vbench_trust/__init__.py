"""VBench++ trustworthiness: culture, gender, skin tone and safety."""
