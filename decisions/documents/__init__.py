"""The texts that pass between posters, workers and the brain: their forms and limits. Pure."""
