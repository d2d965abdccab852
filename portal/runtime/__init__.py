"""Running an install: `up`, `follow`, `doctor` and backups."""
