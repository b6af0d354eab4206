"""Backtests, metrics, the blend and its intervals."""
