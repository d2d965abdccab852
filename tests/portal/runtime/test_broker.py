import errno
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from kombu import Connection

from portal.runtime import broker


@pytest.fixture
def connect(tmp_path):
    return lambda: Connection(transport=broker.Transport, transport_options={"folder": str(tmp_path)})


def take_all(connect, queue):
    with connect() as connection:
        messages = iter(lambda: connection.default_channel.basic_get(queue, no_ack=True), None)
        return [message.payload for message in messages]


def send(connect, queue, payloads):
    with connect() as connection:
        for payload in payloads:
            connection.Producer().publish(payload, routing_key=queue)


def test_messages_come_in_order_from_their_own_queue_and_leave_no_file(connect, tmp_path):
    send(connect, "brain", range(20))
    send(connect, "sandbox", [99])
    assert take_all(connect, "brain") == list(range(20))
    assert take_all(connect, "sandbox") == [99]
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_racing_readers_take_each_message_once_and_whole(connect):
    def read_while(writer):
        taken = []
        while not writer.done():
            taken += take_all(connect, "brain")
        return taken + take_all(connect, "brain")

    with ThreadPoolExecutor(3) as pool:
        writer = pool.submit(send, connect, "brain", range(200))
        first, second = pool.map(read_while, [writer, writer])
    assert sorted(first + second) == list(range(200))


def test_a_queue_that_nobody_reads_stops_growing(connect, monkeypatch):
    monkeypatch.setattr(broker, "MOST_WAITING", 5)
    send(connect, "brain", range(9))
    assert take_all(connect, "brain") == list(range(5))


def test_a_message_that_the_disk_has_no_room_for_leaves_no_file(connect, tmp_path, monkeypatch):
    def write_nothing(path, text):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_text", write_nothing)
    with pytest.raises(OSError, match="No space"):
        send(connect, "brain", [1])
    assert not list((tmp_path / "brain").iterdir())
