"""Every message here is written to be shown to the operator."""


class DatasetError(ValueError):
    """Bad input."""


class UnknownDataset(DatasetError):
    pass


class StaleWrite(DatasetError):
    """The version, its context or its audit has moved on since this write was prepared."""


class CheckRunning(DatasetError):
    """Another process is running this very check."""
