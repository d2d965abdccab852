from django.test import Client

from tests.support.api import sign_in
from tests.support.reading import read


def words(client, url):
    """The text of the page's main part."""
    return read(client, url).text


def signed_in(address):
    client = Client()
    sign_in(client, address)
    return client
