"""Rebuilds `compiled.json`: `.venv/bin/python -m governance.contracts.build`. Only developers have vyper."""

import json
from pathlib import Path
from typing import Any

from eth_utils.abi import get_abi_input_types
from vyper.compiler import compile_from_file_input
from vyper.compiler.input_bundle import FilesystemInputBundle

from governance.contracts import COMPILED, SOURCES


def compile_source(source: Path) -> dict[str, Any]:
    bundle = FilesystemInputBundle([source.parent])
    output: dict[str, Any] = compile_from_file_input(
        bundle.load_file(Path(source.name)),
        input_bundle=bundle,
        output_formats=["abi", "bytecode", "bytecode_runtime"],
    )
    return output


def artifact(output: dict[str, Any]) -> dict[str, Any]:
    constructor = next(entry for entry in output["abi"] if entry["type"] == "constructor")
    return {"constructor": get_abi_input_types(constructor), "bytecode": output["bytecode"]}


if __name__ == "__main__":
    built = {source.stem: artifact(compile_source(source)) for source in sorted(SOURCES.glob("*.vy"))}
    COMPILED.write_text(json.dumps(built, indent=2) + "\n")
