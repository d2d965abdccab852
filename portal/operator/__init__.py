"""What the operator's pages, API and MCP tools share: who counts as staff, and their long runs."""
