"""The task list and the task page."""
