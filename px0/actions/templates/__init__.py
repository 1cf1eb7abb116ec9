"""Filling in templates so that each value stays a value."""
