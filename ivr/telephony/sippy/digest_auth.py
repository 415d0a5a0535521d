"""Asks callers for the SIP password by digest (RFC 3261, section 22), and limits their guesses."""

import asyncio
import hmac
import logging
import secrets
import time
from collections import Counter
from contextlib import suppress
from ipaddress import ip_network

from sippy.SipAuthorization import SipAuthorization

from ivr.telephony.refusal import Refusal
from ivr.telephony.settings import PRODUCT, Credentials, Network
from ivr.telephony.sippy.message import whole_number
from ivr.telephony.sippy.request import Request

log = logging.getLogger(__name__)

NONCE_SECONDS = 32
_MAX_GUESSES = 10
_GUESS_SECONDS = 600
_MAX_GUESSERS = 10_000


class DigestAuth:
    """A nonce is good for one address, so forged packets cannot get another one shut out."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._secret = secrets.token_bytes(32)
        self._began = time.monotonic()
        self._used: set[str] = set()
        self._guesses: Counter[Network] = Counter()

    def check(self, request: Request) -> None:
        """Raises a challenge, unless the request has the password in a proof not seen before."""
        peer = request.source[0]
        # One host usually has a whole /64 to itself.
        site = ip_network((peer, 64 if ":" in peer else 32), strict=False)
        if self._guesses[site] >= _MAX_GUESSES or len(self._guesses) >= _MAX_GUESSERS:
            raise Refusal(403, "Forbidden", cause="too many wrong passwords")
        proof = _proof_in(request)
        # Settled before the password is looked at, so that `stale` tells a guesser nothing.
        stale = proof and (proof.response in self._used or not self._is_fresh(proof.nonce, peer))
        if proof and not stale:
            if self._admits(proof, request):
                return
            self._count_guess(site, peer)
        nonce = self._nonce(f"{self._now()}.{secrets.token_hex(8)}", peer)
        challenge = f'Digest realm="{PRODUCT}", nonce="{nonce}", algorithm=MD5, qop="auth"'
        challenge += ", stale=true" if stale else ""
        raise Refusal(401, "Unauthorized", {"WWW-Authenticate": challenge})

    def _now(self) -> int:
        return int(time.monotonic() - self._began)

    def _nonce(self, stamp: str, peer: str) -> str:
        seal = hmac.digest(self._secret, f"{stamp} {peer}".encode(), "sha256")
        return f"{stamp}.{seal[:16].hex()}"

    def _is_fresh(self, nonce: str, peer: str) -> bool:
        ours = hmac.compare_digest(nonce, self._nonce(nonce.rpartition(".")[0], peer))
        return ours and self._now() - (whole_number(nonce) or 0) < NONCE_SECONDS

    def _admits(self, proof: SipAuthorization, request: Request) -> bool:
        given, proof.algorithm = proof.response, "MD5"
        proof.genAuthResponse(self._credentials.password, request.method, None)
        right = hmac.compare_digest(given, proof.response)
        if not right or proof.username != self._credentials.user:
            return False
        self._used.add(given)
        asyncio.get_running_loop().call_later(NONCE_SECONDS, self._used.discard, given)
        return True

    def _count_guess(self, site: Network, peer: str) -> None:
        if site not in self._guesses:
            asyncio.get_running_loop().call_later(_GUESS_SECONDS, self._guesses.pop, site)
        self._guesses[site] += 1
        log.warning("SIP credentials refused", extra={"peer": peer, "count": self._guesses[site]})


def _proof_in(request: Request) -> SipAuthorization | None:
    """The first whole one for our realm: a request is one guess, however many it holds."""
    for text in filter(str.isascii, request.values("authorization")):
        proof = SipAuthorization(text)
        with suppress(ValueError, IndexError):  # How sippy meets a missing part.
            proof.parse()
            parts = (proof.username, proof.nonce, proof.uri, proof.response)
            if proof.realm == PRODUCT and all(parts):
                return proof
    return None
