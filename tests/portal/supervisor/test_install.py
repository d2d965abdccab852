"""The product as a user installs it: outside the checkout, with only its declared dependencies."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from governance.chain.network import load_network
from governance.chain.rpc import Node
from portal.checkout import ROOT

pytestmark = [pytest.mark.whole, pytest.mark.embedded, pytest.mark.timeout(600)]
UV = Path(sys.executable).with_name("uv")


def run(*command, cwd):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The work tree as it is now, committed to a repository of its own."""
    copy = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    run("git", "init", "--quiet", cwd=copy)
    run("git", "add", ".", cwd=copy)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    run("git", *author, "commit", "--quiet", "--message", "Copy", cwd=copy)
    return copy


def as_wheel(repository, folder):
    run(UV, "build", "--quiet", "--wheel", "--out-dir", folder, cwd=repository)
    return next(folder.glob("*.whl"))


def as_git_url(repository, folder):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [as_wheel, as_git_url])
def test_an_install_serves_its_templates_static_files_and_contracts(
    source, repository, tmp_path, make_product
):
    programs = tmp_path / "venv" / "bin"
    run(UV, "venv", "--quiet", "--python", sys.executable, programs.parent, cwd=tmp_path)
    pins = ("--constraint", ROOT / "requirements.txt")
    package = source(repository, tmp_path)
    run(UV, "pip", "install", "--quiet", "--python", programs / "python", *pins, package, cwd=tmp_path)

    product = make_product(command=[programs / "brainchain-portal"], env={"PYTHONPATH": ""}).start()

    page = product.get("/no-such-page/")
    assert page.status_code == 404
    assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
    assert assets
    assert {product.get(asset).status_code for asset in assets} == {200}
    network = load_network(str(product.data / "network.json"))
    assert Node(network.rpc).has_code(network.active.board.address)
    assert "Traceback" not in product.log
