"""Who counts as one client. It imports nothing of Django, since gunicorn needs it before that is set up."""

from ipaddress import IPv6Address, ip_address, ip_network


def client_at(text: str) -> str:
    """The client that has this IP address, or "" if it is not one."""
    try:
        address = ip_address(text.strip())
    except ValueError:
        return ""
    if isinstance(address, IPv6Address):
        # One subscriber holds a whole /64.
        return str(address.ipv4_mapped or ip_network((int(address), 64), strict=False))
    return str(address)
