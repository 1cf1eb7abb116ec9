"""Workflow files: their model, loading, validation and editing."""
