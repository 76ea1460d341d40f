"""Tracked events: their definitions, limits, keywords and labels."""
