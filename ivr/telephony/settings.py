"""How a server meets the telephone network, whichever SIP stack carries its calls."""

from dataclasses import dataclass, field
from ipaddress import IPv4Network, IPv6Network, ip_address
from pathlib import Path
from typing import Literal

from ivr.audio import Seconds
from ivr.errors import IvrError

PRODUCT = "ivr"  # Our name in SIP.
MAX_CALLS = 500
MAX_CALL_LENGTH: Seconds = 1800

Network = IPv4Network | IPv6Network
Address = tuple[str, int]
SrtpPolicy = Literal["optional", "required", "off"]


class SettingsError(IvrError):
    """The server cannot start with these settings."""


@dataclass(frozen=True)
class Credentials:
    user: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Registration:
    """An account at a PBX or provider, which then sends us that account's calls."""

    registrar: str  # Such as sip:pbx.example.com:5060
    credentials: Credentials


@dataclass(frozen=True)
class Tls:
    port: int
    certificate: Path
    key: Path


@dataclass(frozen=True)
class SipSettings:
    host: str = "127.0.0.1"
    port: int = 5060  # 0 takes any free port.
    public_address: str | None = None  # What peers see, where a NAT stands between.
    rtp_ports: range | None = None
    trusted_peers: tuple[Network, ...] = ()
    credentials: Credentials | None = None  # What any other peer must give.
    registration: Registration | None = None
    srtp: SrtpPolicy = "optional"
    tls: Tls | None = None
    max_calls: int = MAX_CALLS
    max_calls_per_peer: int = MAX_CALLS
    max_call_length: Seconds = MAX_CALL_LENGTH
    media_timeout: Seconds = 30
    public_media_address: str | None = None  # For SDP alone, where only audio crosses the NAT.

    def __post_init__(self) -> None:
        for address in filter(None, (self.host, self.public_address, self.public_media_address)):
            try:
                ip_address(address)
            except ValueError:
                raise SettingsError(f"{address!r} is not an IP address") from None
        if not (ip_address(self.host).is_loopback or self.names_its_peers):
            raise SettingsError(
                f"SIP on {self.host} would take calls from anyone who can reach it. "
                "Say who may call, with --trust ADDRESS, --sip-user or --register."
            )

    @property
    def names_its_peers(self) -> bool:
        return bool(self.trusted_peers or self.credentials or self.registration)

    def trusts(self, peer: str) -> bool:
        """Loopback is trusted only until the settings say who may call."""
        address = ip_address(peer)
        if not self.names_its_peers:
            return address.is_loopback
        return any(address in network for network in self.trusted_peers)


def host_and_port(address: Address) -> str:
    host, port = address
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
