"""The Ethereum libraries take up to a second to import, so each is imported where it is first needed."""

import threading

# They import one another in circles, and two threads that begin at different modules get half of one.
# Hold this around every import of them that is inside a function.
IMPORTING = threading.RLock()
