import pytest

from governance.audit import downloads
from governance.audit.verifier import Verifier
from governance.chain.network import current_network
from governance.chain.rpc import node_for
from governance.models import Checklist, Decision, Download
from tests.support.dishonest import OtherBrain, Site


@pytest.fixture
def other(market):
    """Makes this install a watcher of another brain."""
    with Site() as site:
        market.configure(operated=False, practice=False, brain=site.url, trusted_origins=(site.url,))
        yield OtherBrain(market, site)


@pytest.fixture
def verified(sync):
    """Call it to mirror, fetch and verify. It gives each decision's verdict and failed checks, by number."""
    verifiers = {}

    def verified(*, impatient=False):
        sync()
        network = current_network()
        verifier = verifiers.setdefault(network, Verifier(network, node_for(network)))
        if impatient:
            Checklist.objects.exclude(due_at=None).update(due_at=0)
        verifier.step()
        downloads.want_briefs()
        for download in Download.objects.all() if impatient else Download.objects.filter(tries=0):
            downloads.attempt(download, network)
        verifier.step()
        return {
            each.number: (
                each.verdict,
                *(c.name for c in Checklist.objects.get(pk=each.id).checks if c.status == "fail"),
            )
            for each in Decision.objects.all()
        }

    return verified
