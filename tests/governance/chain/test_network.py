import json

import pytest

from governance.chain.network import NetworkError, load_network, parse_network
from governance.chain.rpc import Node, NodeError
from tests.support.proxy import fails
from tests.support.shared import shared_path


@pytest.mark.parametrize("name", ["mainnet", "testnet"])
def test_the_built_in_networks_are_the_published_ones_and_are_only_watched(name):
    published = json.loads(shared_path("brainchain/networks.json").read_text())[name]
    network = load_network(name)
    assert network.as_file().items() >= published.items()
    assert not network.operated
    assert parse_network(published).as_file()["sets"] == published["sets"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.pop("chainId"), "chainId"),
        (lambda file: file.update(confirmation=1), "unknown field"),
        (lambda file: file.update(USDG="0x12"), "USDG: An address"),
        (lambda file: file.update(sets=[]), "at least one"),
        (lambda file: file["sets"].append(file["sets"][0]), "share a contract"),
        (lambda file: file["sets"][0]["contracts"].pop("TaskBoard"), "no TaskBoard"),
        (lambda file: file["sets"][0].update(release="new"), "3.6.0"),
    ],
)
def test_a_wrong_network_file_gets_a_message_that_names_the_cause(change, message):
    file = load_network("testnet").as_file()
    change(file)
    with pytest.raises(NetworkError, match=message):
        parse_network(file)


def test_a_missing_file_is_named():
    with pytest.raises(NetworkError, match="json is not practice"):
        load_network("nowhere.json")


def test_a_nodes_error_never_repeats_the_key_in_its_url(proxy):
    proxy.on("eth_chainId", fails(message="the key s3cr3t-api-key is over its quota"))
    with pytest.raises(NodeError, match="over its quota") as refusal:
        Node(f"{proxy.url}/v2/s3cr3t-api-key").require_chain(1)
    assert "s3cr3t" not in str(refusal.value)
