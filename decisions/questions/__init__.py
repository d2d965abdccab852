"""The five binding questions: facts in, a request out, and the decision that an answer amounts to. Pure."""
