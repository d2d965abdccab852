import pytest

from governance.chain.fetch import FetchError, fetch, is_public
from tests.support.loopback import Loopback


class Server(Loopback):
    def __init__(self):
        self.hosts = []
        super().__init__()

    def handle(self, exchange):
        self.hosts.append(exchange.headers["host"])
        exchange.begin({"/moved": 302, "/gone": 404}.get(exchange.path, 200), {"location": "/text"})
        exchange.wfile.write(b"x" * 2_000 if exchange.path == "/large" else b"text")
        while exchange.path == "/drip" and not self.closed.wait(0.02):
            exchange.wfile.write(b".")


@pytest.fixture
def server():
    with Server() as server:
        yield server


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "169.254.0.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_private_and_tunnelled_addresses_are_not_public(address):
    assert not is_public(address)


def test_ordinary_addresses_are_public():
    assert is_public("93.184.216.34")
    assert is_public("2606:2800:220:1::1")


def test_a_name_that_resolves_to_this_machine_is_never_connected_to(server):
    with pytest.raises(FetchError, match="not a public one") as refusal:
        fetch(f"https://brief.example:{server.port}/", 100, resolver=lambda host, port: ["127.0.0.1"])
    assert (refusal.value.final, server.hosts) == (True, [])


@pytest.mark.parametrize(
    "uri",
    [
        "http://brief.example/",
        "file:///etc/hosts",
        "https://a@brief.example/",
        "",
        "https://a:b",
        "https://\x00",
    ],
)
def test_only_plain_https_is_looked_up(uri):
    with pytest.raises(FetchError) as refusal:
        fetch(uri, 100, resolver=lambda host, port: pytest.fail("it was looked up"))
    assert refusal.value.final


def test_the_address_that_was_checked_is_the_one_connected_to(server):
    origin, answers = f"http://brief.example:{server.port}", [["127.0.0.1"]]
    fetched = fetch(
        f"{origin}/text", 100, trusted_origins=[origin], resolver=lambda host, port: answers.pop()
    )
    assert (fetched.body, server.hosts) == (b"text", [origin.removeprefix("http://")])


@pytest.mark.parametrize(
    ("path", "message", "final"),
    [
        ("/moved", "redirects", True),
        ("/large", "larger than 1,000 bytes", True),
        ("/gone", "HTTP 404", False),
    ],
)
def test_redirects_large_bodies_and_errors_are_refused(server, path, message, final):
    with pytest.raises(FetchError, match=message) as refusal:
        fetch(server.origin + path, 1_000, trusted_origins=[server.origin])
    assert (refusal.value.final, len(server.hosts)) == (final, 1)


def test_a_server_that_drips_is_cut_off_at_the_deadline(server):
    with pytest.raises(FetchError, match="took more than"):
        fetch(f"{server.origin}/drip", 10**6, trusted_origins=[server.origin], deadline=0.3)
