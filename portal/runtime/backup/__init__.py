"""One zip file that holds an install, and that goes into either kind of database.

`dumpdata` cannot do this. It reads each table at a different moment and cuts times to milliseconds.
"""
