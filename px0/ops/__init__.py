"""The operations that every face calls."""
