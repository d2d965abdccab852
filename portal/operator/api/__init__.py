"""Evaluators, datasets and advice. Their keys are in snake_case, as in their files, commands and tools."""
