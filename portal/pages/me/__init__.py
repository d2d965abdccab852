"""One address: what needs its action, as a page and as a feed."""
