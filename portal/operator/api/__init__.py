"""The API for staff. Its keys are in snake_case, as they are in the same features' files and commands."""
