"""Read-only sources for watches."""
