"""The tick, and the loop that repeats it."""
