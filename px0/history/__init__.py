"""A private git history of the files that people edit."""
