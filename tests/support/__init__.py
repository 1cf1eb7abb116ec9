"""Stores, clocks and servers for the tests."""
