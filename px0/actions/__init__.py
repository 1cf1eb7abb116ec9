"""What a run does, one module a kind, and the messages that follow it."""
