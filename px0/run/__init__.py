"""The way of a fire from its claim to its record."""
