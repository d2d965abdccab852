"""How each of the three is set up and started on an empty database."""

import json
import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks import peers
from governance.chain.network import Network
from governance.models import Decision, Task
from tests.support.product import CHECKOUT_COMMAND, Product


@dataclass(frozen=True)
class Launch:
    command: Sequence[str | Path]
    folder: Path
    env: Mapping[str, str]
    tables: Mapping[str, str]
    """Its names for the task and decision tables."""


def ours(network: Network, job: Mapping[str, Any], database: str, scratch: Path) -> Launch:
    network.save(scratch / "network.json")
    product = Product(scratch, env={"DATABASE_URL": database}, network=scratch / "network.json")
    product.run("migrate", check=True)
    tables = {"task": Task._meta.db_table, "decision": Decision._meta.db_table}
    return Launch([*CHECKOUT_COMMAND, "follow"], scratch, product.env, tables)


def _project(name: str, job: Mapping[str, Any]) -> Path:
    folder = peers.installed(name)
    shutil.copy(peers.SOURCES / "rules.js", folder)
    (folder / "job.json").write_text(json.dumps(job))
    return folder


def ponder(network: Network, job: Mapping[str, Any], database: str, scratch: Path) -> Launch:
    command = [peers.node(), "node_modules/ponder/dist/esm/bin/ponder.js", "start"]
    env = {"DATABASE_URL": database, "PONDER_TELEMETRY_DISABLED": "true", "HOME": str(scratch)}
    return Launch(
        [*command, "--schema", "public", "--hostname", "127.0.0.1"],
        _project("ponder", job),
        {"PATH": os.environ["PATH"], **env},
        {"task": "task", "decision": "decision"},
    )


def _envio_config(job: Mapping[str, Any]) -> dict[str, Any]:
    ranges = dict.fromkeys(("initial_block_interval", "interval_ceiling"), job["blockRange"])
    contracts = [
        {
            "name": name,
            "address": contract["address"],
            "abi_file_path": f"{name}.json",
            "events": [{"event": event["name"]} for event in contract["abi"]],
        }
        for name, contract in job["contracts"].items()
    ]
    blocks = {"start_block": job["firstBlock"], "end_block": job["head"]}
    chain = {"id": job["chainId"], **blocks, "contracts": contracts}
    return {
        "name": "mirror",
        "rollback_on_reorg": False,
        "address_format": "lowercase",
        "chains": [chain | {"rpc": {"url": job["rpc"], "for": "sync", **ranges}}],
    }


def _envio_entity(name: str, columns: Sequence[Mapping[str, Any]]) -> str:
    fields = (f"  {each['name']}: {each['type']}{'!' * (each['name'] == 'id')}\n" for each in columns)
    return f"type {name.capitalize()} {{\n{''.join(fields)}}}\n"


def envio(network: Network, job: Mapping[str, Any], database: str, scratch: Path) -> Launch:
    folder, server = _project("envio", job), urlsplit(database)
    (folder / "config.yaml").write_text(json.dumps(_envio_config(job)))
    (folder / "schema.graphql").write_text("".join(_envio_entity(*each) for each in job["tables"].items()))
    for name, contract in job["contracts"].items():
        (folder / f"{name}.json").write_text(json.dumps(contract["abi"]))
    env = {
        "PATH": f"{peers.node().parent}{os.pathsep}{os.environ['PATH']}",
        "HOME": str(scratch),
        "ENVIO_PG_HOST": server.hostname,
        "ENVIO_PG_PORT": str(server.port),
        "ENVIO_PG_USER": server.username,
        "ENVIO_PG_DATABASE": server.path[1:],
        "ENVIO_HASURA": "false",
        "ENVIO_TUI": "false",
    }
    command = [peers.node(), "node_modules/envio/bin.mjs", "start"]
    return Launch(command, folder, env, {"task": '"Task"', "decision": '"Decision"'})
