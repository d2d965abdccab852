"""How far a judge can be trusted: its grades of a labelled set of deliveries, against the labels."""
