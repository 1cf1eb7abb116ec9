"""Putting prompts to AI agents, for the `prompt` action and for `px0 judge`."""
