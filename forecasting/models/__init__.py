"""Forecasting models. `catalog` has the table of names; `protocol` says what a model is."""
