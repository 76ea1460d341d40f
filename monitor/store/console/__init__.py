"""Access tokens, and analysts' verdicts."""
