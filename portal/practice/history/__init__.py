"""The sample history: scripted accounts send real transactions, and the real mirror and brain answer them."""
