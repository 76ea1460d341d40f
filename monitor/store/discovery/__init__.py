"""Candidates and alerts, and the documents that discovery and search read."""
