"""The portal as an MCP server: the public reads, and the operator's tools."""
