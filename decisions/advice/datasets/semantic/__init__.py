"""Checks of meaning, through the cascade. They are advice: no row, label or permission depends on them."""
