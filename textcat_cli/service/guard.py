"""Who may ask: whoever has the token or, without one, only programs on this machine."""

import base64
import hmac
import re
from contextlib import suppress

from fastapi import HTTPException

TOKEN_VARIABLE = "TEXTCAT_TOKEN"
# These say nothing of the model or its documents, and probes and browsers ask without a token.
_PUBLIC = re.compile(r"/(health|docs|openapi\.json|static-offline-docs/.*)?")
_LOOPBACK = re.compile(rb"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)


def check_access(path: str, headers: dict[bytes, bytes], token: bytes) -> None:
    if token:
        offered = _offered_token(headers.get(b"authorization", b""))
        if not (hmac.compare_digest(offered, token) or _PUBLIC.fullmatch(path)):
            advice = f"send the value of {TOKEN_VARIABLE}, as in `Authorization: Bearer TOKEN`"
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        return
    # Any web page can make its reader's browser call loopback. The browser then names that page in
    # Origin or, if the page has pointed its own name at loopback (DNS rebinding), in Host.
    host = headers.get(b"host", b"localhost")
    if not _LOOPBACK.fullmatch(host) or headers.get(b"origin") not in (None, b"http://" + host):
        raise HTTPException(
            403,
            "without a token, this service answers only under the name localhost or 127.0.0.1, "
            f"and not to other sites' pages. Start it with {TOKEN_VARIABLE} set.",
        )


def _offered_token(authorization: bytes) -> bytes:
    """A bearer's token, or the password of Basic authentication, as Label Studio sends it."""
    scheme, _, value = authorization.partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(value).partition(b":")[2]
    return value.strip() if scheme.lower() == b"bearer" else b""
