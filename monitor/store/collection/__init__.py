"""What is collected, how far each search has got, and what collecting may still spend."""
