"""The practice network: a local chain, judge, wallet and sample history."""
