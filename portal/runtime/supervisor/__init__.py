"""What `up` does: prepare a data folder, start every process, watch them, and stop them."""
