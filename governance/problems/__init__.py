"""The one list of problems, behind `/status/`, the API, `doctor`, the alerts and the warnings in forms.

`finding` says what is wrong now. `watching` runs in `follow`, and alerts when a problem begins and ends.
"""
