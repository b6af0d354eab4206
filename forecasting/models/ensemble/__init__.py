"""Hundreds of small random networks, of which those with the right complexity are kept."""
