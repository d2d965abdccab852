"""What is due, and doing it: ask, record, apply, settle.

Each unsettled thing has a job. A look at it reads its state, takes the next step and raises `Later`,
so a look can be repeated, doubled or cut short at any point without changing the result.
"""
