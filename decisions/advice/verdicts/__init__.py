"""Run verdicts: a pre-screen that checks what a run claims against its evidence. It is advice only."""
