"""Making the sample history."""

from governance.chain.network import Network
from governance.models import Alert, Cursor
from portal.practice import sample
from portal.practice.history.stage import Stage
from portal.practice.history.story import play


def make(network: Network) -> None:
    """Needs a new chain whose clock is a month behind, and nothing else at work on it or on the database."""
    sample.marker().write_text("")
    play(Stage(network))
    # Nobody needs to be woken for what happened in a sample.
    Alert.objects.update(routed=True)
    sample.marker().write_text(str(Cursor.load().block))
