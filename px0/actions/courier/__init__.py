"""Delivering what follows a run: alerts, hooks and pings."""
