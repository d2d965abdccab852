"""How a judge is asked, and how its answer becomes a record. Nothing here knows of any chain."""
