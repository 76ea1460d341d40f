"""The document: its fields and their limits, and the JSON that it arrives in."""
