"""Data URIs (RFC 2397), which carry briefs, proposals and some results on chain."""

import base64
from urllib.parse import unquote_to_bytes

JSON = "application/json"
_MAX_HEADER = 256


class DataUriError(ValueError):
    """The URI cannot be read. The message names the cause and quotes none of the URI."""


def is_data_uri(uri: str) -> bool:
    return uri[:5].lower() == "data:"


def encode(raw: bytes, media_type: str = JSON) -> str:
    return f"data:{media_type};base64,{base64.b64encode(raw).decode()}"


def decode(uri: str, limit: int, media_type: str | None = None) -> bytes:
    """The bytes behind the URI: at most `limit` of them, and of `media_type` if one is given."""
    comma = uri.find(",", 0, _MAX_HEADER)
    if not is_data_uri(uri) or comma < 0:
        raise DataUriError("It is not a data URI.")
    too_long = DataUriError(f"The data URI holds more than {limit:,} bytes.")
    # The longest spelling is base64 with every character percent-encoded.
    if len(uri) - comma > 4 * limit + 16:
        raise too_long
    declared, *parameters = (part.strip() for part in uri[5:comma].lower().split(";"))
    if media_type and declared != media_type:
        raise DataUriError(f"The data URI is not {media_type}.")
    try:
        raw = unquote_to_bytes(uri[comma + 1 :])
        if parameters[-1:] == ["base64"]:
            digits = b"".join(raw.split()).rstrip(b"=")
            raw = base64.b64decode(digits + b"=" * (-len(digits) % 4), validate=True)
    except ValueError:
        raise DataUriError("The data URI is not validly encoded.") from None
    if len(raw) > limit:
        raise too_long
    return raw
