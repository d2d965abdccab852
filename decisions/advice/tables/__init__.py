"""The one reader of the tables that users bring: CSV, JSON Lines and xlsx. It needs no database."""
