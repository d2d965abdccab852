"""The web server. An event loop does all the waiting for clients, and Django's views take turns on threads.

worker       gunicorn's worker, with its limits on connections
server       the ASGI application: receive a whole request, run Django, send the response
lanes        which threads a request may use, and how many of them one client may have
page_cache   pages that visitors with no cookies share for up to a second
"""
