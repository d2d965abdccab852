"""Tables that an operator brings: reading them, keeping versions, and checking their quality."""
