"""Rubrics and their scores, and the kind of each task. All of it is advice: the chain acts on none."""
