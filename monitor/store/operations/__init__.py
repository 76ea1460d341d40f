"""What processes share in order to work together, the audit trail, and the database as a whole."""
