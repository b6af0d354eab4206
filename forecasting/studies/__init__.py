"""Published experiments, on any series."""
