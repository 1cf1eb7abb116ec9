"""When a workflow is due. Time is always an argument here."""
