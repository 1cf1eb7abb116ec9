"""px0: a scheduler for one machine."""

__version__ = "0.1.0"
