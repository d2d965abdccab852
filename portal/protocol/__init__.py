"""The routes that every BrainChain brain serves: results in, records out."""
