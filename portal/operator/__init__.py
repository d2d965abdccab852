"""What the operator's pages, API and MCP tools share: who may spend money, and long runs."""
