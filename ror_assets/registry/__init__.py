"""MLflow runs, model versions and promotion."""
