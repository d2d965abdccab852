"""Finds or fetches anvil, and runs one on loopback."""

import hashlib
import os
import platform
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from deno import find_deno_bin
from django.conf import settings

from portal.practice import accounts

VERSION = "1.7.1"
SHA256 = {
    "darwin-amd64": "50f019761f6054085e8d1c952ce4f4c53e8bebdfac90d4993c2e0ebd8915bda2",
    "darwin-arm64": "5c9f9aad323062b1c0421a63595741430acaea150da3611e38c45071e4cf4e28",
    "linux-amd64": "10c1c727d6c1de973aeb160e59875b9a9a23464d6e74149ee8abb30b3500311b",
    "linux-arm64": "bebaff5c1b6ff6f55b6f2f5f415bb5543f19b948197b5e909195e81ef1727be1",
}
CHAIN_ID = 31337
BLOCK_GAS_LIMIT = 300_000_000
START_SECONDS = 60


class AnvilError(Exception):
    """anvil could not be fetched or started. The message is for the user."""


def executable() -> Path:
    path = Path(settings.TOOLS_DIR) / f"anvil-{VERSION}"
    if not path.exists():
        # Every process loads this module as it starts, and filelock takes 40 ms to import.
        from filelock import FileLock

        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                _fetch(path)
    return path


def _fetch(destination: Path) -> None:
    machine = platform.machine()
    target = f"{sys.platform}-{ {'x86_64': 'amd64', 'aarch64': 'arm64'}.get(machine, machine) }"
    if target not in SHA256:
        raise AnvilError(f"The practice chain runs on {', '.join(SHA256)}, and this is {target}.")
    print(f"Fetching anvil {VERSION}...", file=sys.stderr, flush=True)
    package = f"npm:@foundry-rs/anvil-{target}@{VERSION}"
    with tempfile.TemporaryDirectory(dir=destination.parent) as cache:
        fetch = subprocess.run(
            [find_deno_bin(), "cache", "--quiet", "--no-config", "--no-lock", package],
            cwd=cache,
            env={**os.environ, "DENO_DIR": cache, "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"},
            capture_output=True,
            text=True,
        )
        binary = next(Path(cache).rglob("bin/anvil"), None)
        if fetch.returncode or binary is None:
            raise AnvilError(f"Could not fetch {package}: {fetch.stderr.strip()}")
        if hashlib.sha256(binary.read_bytes()).hexdigest() != SHA256[target]:
            raise AnvilError(f"The download of {package} does not have its pinned hash, and was discarded.")
        binary.chmod(0o755)
        binary.replace(destination)


def free_port(preferred: int = 0) -> int:
    try:
        probe = socket.create_server(("127.0.0.1", preferred))
    except OSError:
        probe = socket.create_server(("127.0.0.1", 0))
    with probe:
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def command(
    port: int, *flags: str, chain_id: int = CHAIN_ID, genesis_time: int | None = None, history: int = 256
) -> list[str]:
    """anvil's command line. `eth_call` and `anvil_reorg` reach `history` blocks back. All logs are kept."""
    return [
        str(executable()),
        *("--host", "127.0.0.1", "--port", str(port), "--chain-id", str(chain_id)),
        *("--accounts", str(len(accounts.ALL)), "--gas-limit", str(BLOCK_GAS_LIMIT)),
        # Left to itself, anvil writes every old state to disk: a gigabyte in 1,200 blocks.
        # Given 0 it mines nothing, and given no number it keeps no old state.
        *("--prune-history", *([str(history)] if history else [])),
        *(() if genesis_time is None else ("--timestamp", str(genesis_time))),
        *("--no-request-size-limit", "--quiet", *flags),
    ]


@contextmanager
def running(
    *flags: str,
    port: int | None = None,
    chain_id: int = CHAIN_ID,
    genesis_time: int | None = None,
    history: int = 256,
) -> Iterator[str]:
    """Run a chain that keeps nothing, and give its RPC URL."""
    port = port or free_port()
    arguments = command(port, *flags, chain_id=chain_id, genesis_time=genesis_time, history=history)
    with subprocess.Popen(arguments, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process:
        try:
            deadline = time.monotonic() + START_SECONDS
            while not is_listening(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise AnvilError(f"anvil did not start on port {port}.")
                time.sleep(0.01)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
