"""REST under /api/v1: each endpoint is one call of an operation."""
