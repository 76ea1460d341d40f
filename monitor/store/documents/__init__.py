"""Documents with their images and full-text index, the backlog, and erasure."""
