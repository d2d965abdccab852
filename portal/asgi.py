from portal import wsgi
from portal.serving.server import Server

application = Server(wsgi.application)
