"""Housekeeping, one module a step."""
