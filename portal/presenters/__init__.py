"""What a task, decision, proposal, change or worker means to a reader, for pages, API and feeds alike."""
