"""House models, and the tasks that the house posts for new workers."""
