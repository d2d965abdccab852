import pytest

from governance.chain.rpc import Node, Refused
from tests.support.proxy import Proxy, fails

KEY = "0123456789abcdef"


@pytest.mark.parametrize(
    "url",
    [
        "http://{host}/v2/{key}",
        "http://{host}/v2/{key}?chain=1",
        "http://{host}/?apikey={key}&chain=1",
        "http://me:{key}@{host}/",
    ],
)
def test_a_key_that_the_provider_repeats_is_left_out_of_the_error(url):
    with Proxy("") as provider:
        provider.on("*", fails(message=f"the key {KEY} is over its quota"))
        with pytest.raises(Refused) as refusal:
            Node(url.format(host=provider.url.removeprefix("http://"), key=KEY)).chain_id()
    assert str(refusal.value) == "The node refused: the key [hidden] is over its quota"
