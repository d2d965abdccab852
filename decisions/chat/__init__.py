"""The one client for generative models, over the OpenAI-compatible chat API."""
