"""What can be computed from a panel, before any model."""
