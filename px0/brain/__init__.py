"""The store's notes: ingest, index and search."""
