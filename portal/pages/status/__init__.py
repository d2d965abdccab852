"""How the portal is doing."""
