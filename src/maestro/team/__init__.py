"""The team database, in PostgreSQL."""
