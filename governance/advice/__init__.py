"""Advice about the market: bands for deliveries, kinds of task, and how each judge has done."""
