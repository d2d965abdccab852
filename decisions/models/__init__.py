"""What judges were asked outside the chain, and what they answered."""
