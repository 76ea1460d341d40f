"""Model versions, retrains, and the pool that they learn from."""
