"""What planners add to a forecast: totals, known drivers, overrides and a track record."""
