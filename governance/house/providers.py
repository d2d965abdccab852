"""Which house models can work."""


def why_unavailable(name: str) -> str:
    """Why the house model of this name cannot take a task now. Empty if it can."""
    return "No provider is set up for this model."
