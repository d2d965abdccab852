"""The loop behind `work`, which makes any program a worker. It keeps a folder, and no database."""
