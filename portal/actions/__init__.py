"""Everything that a user can do on chain: a form, a plan in words, and steps for a wallet to sign."""
