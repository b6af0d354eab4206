"""How much each driver and each kind of day moves each series."""
