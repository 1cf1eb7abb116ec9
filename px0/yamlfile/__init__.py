"""YAML files read by the types that their keys want, with every problem placed on its line."""
