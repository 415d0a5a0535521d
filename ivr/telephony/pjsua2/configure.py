"""Sets up pjsua2 from our settings: the library, its transports and its accounts."""

import os
import re
import ssl
import tempfile
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import pjsua2 as pj

from ivr.audio import SAMPLE_RATE
from ivr.telephony.media.ports import DEFAULT_PORTS
from ivr.telephony.settings import (
    PRODUCT,
    Address,
    Registration,
    SettingsError,
    SipSettings,
    Tls,
    host_and_port,
)
from ivr.telephony.sippy.registration import EXPIRES, Account

_CODECS = ("G722/16000/1", "PCMU/8000/1", "PCMA/8000/1")
_SRTP = {
    "off": pj.PJMEDIA_SRTP_DISABLED,
    "optional": pj.PJMEDIA_SRTP_OPTIONAL,
    "required": pj.PJMEDIA_SRTP_MANDATORY,
}
_TLS_VERSIONS = pj.PJ_SSL_SOCK_PROTO_TLS1_2 | pj.PJ_SSL_SOCK_PROTO_TLS1_3
_RETRY_SECONDS = 30


def start_library(endpoint: Any, settings: SipSettings) -> None:
    endpoint.libCreate()
    config = pj.EpConfig()
    config.logConfig.level = config.logConfig.consoleLevel = 0  # Its log shows key presses.
    config.logConfig.msgLogging = False
    agent, media = config.uaConfig, config.medConfig
    agent.userAgent = PRODUCT
    agent.maxCalls = settings.max_calls  # It lowers this to what it was built for.
    agent.threadCnt = media.threadCnt = 0
    media.hasIoqueue = False
    media.clockRate, media.noVad, media.ecTailLen = SAMPLE_RATE, True, 0
    media.maxMediaPorts = 2 * settings.max_calls + 8
    media.jbMaxPre, media.jbMax = 200, 500  # In milliseconds.
    endpoint.libInit(config)
    for codec in endpoint.codecEnum2():
        wanted = codec.codecId in _CODECS
        endpoint.codecSetPriority(
            codec.codecId, 200 - _CODECS.index(codec.codecId) if wanted else 0
        )


def listen(endpoint: Any, settings: SipSettings) -> Address:
    """UDP and TCP share a port."""
    port = _open(endpoint, settings, "UDP", settings.port)
    _open(endpoint, settings, "TCP", port)
    if settings.tls:
        _check_certificate(settings.tls)
        _open(endpoint, settings, "TLS", settings.tls.port)
    elif settings.registration and _is_over_tls(settings.registration):
        # PJSIP connects only through a listener. With no certificate, no peer gets in by it.
        _open(endpoint, settings, "TLS", 0)
    return settings.host, port


def _open(endpoint: Any, settings: SipSettings, name: str, port: int) -> int:
    config = pj.TransportConfig()
    _place(config, settings, port)
    if name == "TLS":
        _secure(config.tlsConfig, settings)
    kind = getattr(pj, f"PJSIP_TRANSPORT_{name}{'6' if ':' in settings.host else ''}")
    try:
        transport = endpoint.transportCreate(kind, config)
    except pj.Error as error:
        where = host_and_port((settings.host, port))
        raise SettingsError(f"cannot listen for SIP on {where} ({name}): {error.reason}") from None
    return int(endpoint.transportGetInfo(transport).localAddress.rpartition(":")[2])


def _secure(config: Any, settings: SipSettings) -> None:
    config.proto, config.enableRenegotiation = _TLS_VERSIONS, False
    if settings.tls:
        config.certFile, config.privKeyFile = str(settings.tls.certificate), str(settings.tls.key)
    # The wheel's own OpenSSL does not know where this system keeps its authorities.
    authorities = ssl.get_default_verify_paths().cafile
    if not authorities and settings.registration and _is_over_tls(settings.registration):
        raise SettingsError(
            "the registrar's certificate cannot be checked: name a PEM file of authorities "
            "in SSL_CERT_FILE"
        )
    config.verifyServer = True
    if authorities:
        config.CaListFile = _unadvertised(Path(authorities))


def _unadvertised(authorities: Path) -> str:
    """The path of a copy, open for the life of the process, that no handshake lists.

    PJSIP names each authority to every caller, and never answers if that list is as long as a
    system's. It leaves out those under OpenSSL's other label, and trusts them all the same.
    """
    try:
        relabelled = re.sub(
            rb"-(BEGIN|END) CERTIFICATE-", rb"-\1 TRUSTED CERTIFICATE-", authorities.read_bytes()
        )
    except OSError as error:
        raise SettingsError(f"cannot read {authorities}: {error.strerror}") from None
    with tempfile.TemporaryFile() as copy:
        copy.write(relabelled)
        return f"/dev/fd/{os.dup(copy.fileno())}"


def _is_over_tls(registration: Registration) -> bool:
    registrar = Account(registration).registrar
    return registrar.scheme == "sips" or registrar.parameters.get("transport", "").lower() == "tls"


def _place(config: Any, settings: SipSettings, port: int) -> None:
    config.port = port
    if not ip_address(settings.host).is_unspecified:
        config.boundAddress = settings.host
    config.publicAddress = settings.public_address or ""


def _check_certificate(tls: Tls) -> None:
    """PJSIP would find out only when the first peer connects."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(tls.certificate, tls.key, "")
    except OSError as error:
        files = f"{tls.certificate} and {tls.key}"
        message = f"{files} are not a PEM certificate and its unencrypted key: {error.strerror}"
        raise SettingsError(message) from None


def account_config(settings: SipSettings, registration: Registration | None = None) -> Any:
    config = pj.AccountConfig()
    config.idUri = f"sip:{PRODUCT}@{host_and_port((settings.host, settings.port))}"
    media, ports = config.mediaConfig, settings.rtp_ports or DEFAULT_PORTS
    first = ports.start + ports.start % 2
    _place(media.transportConfig, settings, first)
    if settings.public_media_address:
        media.transportConfig.publicAddress = settings.public_media_address
    media.transportConfig.portRange = max(ports.stop - 2 - first, 1)
    media.transportConfig.randomizePort = True
    media.srtpUse, media.srtpSecureSignaling = _SRTP[settings.srtp], 0  # A proxy may end TLS.
    media.srtpOpt.keyings.append(pj.PJMEDIA_SRTP_KEYING_SDES)
    media.lockCodecEnabled = False
    only = pj.PJSUA_IPV6_ENABLED_USE_IPV6_ONLY if ":" in settings.host else pj.PJSUA_IPV6_DISABLED
    media.ipv6Use = config.sipConfig.ipv6Use = only
    # With these on, pjsua connects to each caller's Contact just to learn its own port.
    config.natConfig.contactUseSrcPort = config.natConfig.viaRewriteUse = bool(registration)
    if registration:
        _add_registration(config, registration)
    return config


def _add_registration(config: Any, registration: Registration) -> None:
    account, login = Account(registration), registration.credentials
    config.idUri = account.address
    renewal = config.regConfig
    renewal.registrarUri = account.request_uri
    renewal.timeoutSec, renewal.delayBeforeRefreshSec = EXPIRES, 64
    renewal.firstRetryIntervalSec, renewal.retryIntervalSec = 2, _RETRY_SECONDS
    renewal.randomRetryIntervalSec = 1
    config.sipConfig.authCreds.append(pj.AuthCredInfo("digest", "*", login.user, 0, login.password))
