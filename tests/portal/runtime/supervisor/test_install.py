"""The product as a user installs it: outside the checkout, with only its declared dependencies."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from governance.chain.network import load_network
from portal.checkout import ROOT
from tests.support.market import Market
from tests.support.product import wait_for
from tests.support.reading import Shown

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


def test_the_wheel_carries_every_file(repository, tmp_path):
    folders = ("decisions", "governance", "portal", "static", "templates")
    tracked = run("git", "ls-files", *folders, cwd=repository).splitlines()
    wanted = {f"portal/{name}" if name.startswith(("static/", "templates/")) else name for name in tracked}
    with ZipFile(as_wheel(repository, tmp_path)) as wheel:
        assert wanted == {name for name in wheel.namelist() if ".dist-info/" not in name}


@pytest.mark.parametrize("source", [as_wheel, as_git_url])
def test_an_install_decides_a_proposal_and_serves_its_page(source, repository, tmp_path, make_product):
    programs = tmp_path / "venv" / "bin"
    run(UV, "venv", "--quiet", "--python", sys.executable, programs.parent, cwd=tmp_path)
    pins = ("--constraint", ROOT / "requirements.txt")
    package = source(repository, tmp_path)
    run(UV, "pip", "install", "--quiet", "--python", programs / "python", *pins, package, cwd=tmp_path)

    product = make_product(command=[programs / "brainchain-portal"], env={"PYTHONPATH": ""}).start()

    market = Market(load_network(str(product.data / "network.json")), tmp_path / "market.json")
    market.propose(market.board.call("setFee", 100, market.admin))
    wait_for(lambda: product.get("/changes/1/").status_code == 200, 120, every=0.2)
    page = product.get("/decisions/1/")
    assert "Adopted" in Shown(page.text).text
    assets = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
    assert assets
    assert {product.get(asset).status_code for asset in assets} == {200}
    assert "Traceback" not in product.log
