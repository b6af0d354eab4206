"""Prefect tasks: retries, logs, artifacts and MLflow around each stage."""
