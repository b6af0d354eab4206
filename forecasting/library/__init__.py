"""Rollcast from Python: the calls, and what they return. No flow runs, and nothing is published."""
