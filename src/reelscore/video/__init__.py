"""Probing, decoding and sampling of video."""
