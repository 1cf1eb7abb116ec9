"""The SQLite file in which px0 keeps its records. Standard library only."""
