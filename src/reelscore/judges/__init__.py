"""Vision-language models as judges: a file per provider, behind one request loop."""
