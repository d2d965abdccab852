"""Uses of Jev that only advise: the cascade, evaluators, datasets, run verdicts and decision points."""
