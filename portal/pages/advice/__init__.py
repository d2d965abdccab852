"""The public pages of advice: how far the judge can be trusted, and which work is worth a second look."""
