"""Tracked events, labels and results, and the lists and timelines made of them."""
