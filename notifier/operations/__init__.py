"""Running an install: health, alerts, metrics, backups and pruning."""
