"""The few things that we need from PJSIP's C interface because pjsua2 does not wrap them."""

import ctypes
import sys
from collections.abc import Callable
from ctypes import POINTER, byref, c_char_p, c_int, c_long, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any

import pjsua2 as pj

from ivr.audio import FRAME_SAMPLES
from ivr.telephony.pjsua2.messages import Status

FRAME_BYTES = 2 * FRAME_SAMPLES

# The wheel and the official build name the extension differently, but both export all of PJSIP.
_C = ctypes.CDLL(sys.modules[pj.Endpoint.__module__]._pjsua2.__file__)
_C.pjsua_get_pjsip_endpt.restype = _C.pjsua_set_no_snd_dev.restype = c_void_p
_C.pjsip_endpt_get_tpmgr.restype = c_void_p
_C.pjsip_rdata_get_dlg.restype = _C.pjsip_parse_hdr.restype = c_void_p
_FILL_RX_DATA = _C["_ZN2pj9SipRxData6fromPjER13pjsip_rx_data"]  # pj::SipRxData::fromPj

_BEFORE_PJSUA = 63  # After transactions and dialogs have taken what is theirs.
_HEADER_BYTES = 256  # More than a pjsip_generic_string_hdr takes.
_MAX_PACKET_OFFSET = 1024  # Within a pjsip_rx_data.
_OnRequest = ctypes.CFUNCTYPE(c_int, c_void_p)


class _Text(ctypes.Structure):  # pj_str_t
    _fields_ = (("start", c_char_p), ("length", c_long))


class _Module(ctypes.Structure):  # pjsip_module
    _fields_ = (
        ("links", c_void_p * 2),
        ("name", _Text),
        ("id", c_int),
        ("priority", c_int),
        ("life_cycle", c_void_p * 4),
        ("on_rx_request", _OnRequest),
        ("other_events", c_void_p * 4),
    )


class _Frame(ctypes.Structure):  # pjmedia_frame
    _fields_ = (
        ("type", c_int),
        ("buffer", c_void_p),
        ("size", c_size_t),
        ("timestamp", c_uint64),
        ("bit_info", c_uint32),
    )


class _Packet(ctypes.Structure):  # pjsip_tp_rx_data, and the start of pjsip_tp_dropped_data
    _fields_ = (("transport", c_void_p), ("data", c_void_p), ("length", c_size_t))


_OnPacket = ctypes.CFUNCTYPE(c_int, POINTER(_Packet))


class PacketRepair:
    """Rewrites SIP packets so that PJSIP can parse them.

    PJSIP shows us what comes by TCP before it parses it. A datagram is shown only once it has
    been dropped, so the repaired one is handed in again.
    """

    def __init__(self, repair: Callable[[bytes], bytes], on_dropped: Callable[[], None]) -> None:
        """`repair` must keep the length, and neither function may raise."""
        self._repair, self._on_dropped = repair, on_dropped
        self._retrying = False
        self._manager = c_void_p(_C.pjsip_endpt_get_tpmgr(c_void_p(_C.pjsua_get_pjsip_endpt())))
        self._callbacks = _OnPacket(self._on_stream_data), _OnPacket(self._on_drop)
        _C.pjsip_tpmgr_set_recv_data_cb(self._manager, self._callbacks[0])
        _C.pjsip_tpmgr_set_drop_data_cb(self._manager, self._callbacks[1])

    def _on_stream_data(self, pointer: Any) -> int:
        self._rewrite(pointer.contents)
        return 0

    def _on_drop(self, pointer: Any) -> int:
        packet = pointer.contents
        if not self._retrying and self._rewrite(packet) and (received := _holder_of(packet)):
            self._retrying = True
            _C.pjsip_tpmgr_receive_packet(self._manager, c_void_p(received))
            self._retrying = False
        elif ctypes.string_at(packet.data, packet.length).strip():  # Not just a keep-alive.
            self._on_dropped()
        return 0

    def _rewrite(self, packet: _Packet) -> bool:
        before = ctypes.string_at(packet.data, packet.length)
        after = self._repair(before)
        ctypes.memmove(packet.data, after, min(len(after), packet.length))
        return after != before


def _holder_of(packet: _Packet) -> int | None:
    """A pjsip_rx_data has its own address, then a timestamp, and then the packet."""
    address = _first_pointer(packet.data - 2 * ctypes.sizeof(c_long) - ctypes.sizeof(c_void_p))
    return address if 0 < packet.data - address < _MAX_PACKET_OFFSET else None


def free_call_slots() -> int:
    """A call keeps its slot until its last transaction is over, after pjsua2 has dropped it."""
    return int(_C.pjsua_call_get_max_count() - _C.pjsua_call_get_count())


class RequestHook:
    """Sees each request outside a dialog before pjsua does, and may answer it without state.

    pjsua alone says 200 to anyone's OPTIONS at any time, and 486 when it has no free slot.
    """

    def __init__(self, decide: Callable[[Any], Status | None]) -> None:
        """`decide` gets a SipRxData, and must not raise. None lets pjsua have the request."""
        self._decide = decide
        self._latest = 0
        self._endpoint = c_void_p(_C.pjsua_get_pjsip_endpt())
        self._module = _Module(name=_text("ivr-request-hook"), id=-1, priority=_BEFORE_PJSUA)
        self._module.on_rx_request = _OnRequest(self._on_request)
        if _C.pjsip_endpt_register_module(self._endpoint, byref(self._module)):
            raise RuntimeError("PJSIP refused our module")

    def send_back_by(self, uri: str) -> None:
        """Sends our requests in a new call to this URI, whatever its Contact says.

        Only from within `onIncomingCall`, whose own copy of the INVITE has lost its dialog.
        """
        pool = c_void_p(_first_pointer(self._latest))
        text = ctypes.create_string_buffer(f"<{uri};lr;hide>".encode())
        route = _C.pjsip_parse_hdr(pool, byref(_text("Route")), text, c_size_t(len(text) - 1), None)
        dialog = _C.pjsip_rdata_get_dlg(c_void_p(self._latest))
        if route and dialog:
            routes = _empty_list()
            _C.pj_list_insert_before(routes, c_void_p(route))
            _C.pjsip_dlg_set_route_set(c_void_p(dialog), routes)

    def _on_request(self, pointer: int) -> bool:
        self._latest = pointer
        received = pj.SipRxData()
        _FILL_RX_DATA(c_void_p(int(received.this)), c_void_p(pointer))
        status = self._decide(received)
        if status is None:
            return False
        listed = _empty_list()
        headers = [
            (ctypes.create_string_buffer(_HEADER_BYTES), _text(name), _text(value))
            for name, value in status.headers.items()
        ]
        for header, name, value in headers:
            _C.pjsip_generic_string_hdr_init2(header, byref(name), byref(value))
            _C.pj_list_insert_before(listed, header)
        reason = _text(status.reason)
        _C.pjsip_endpt_respond_stateless(
            self._endpoint, c_void_p(pointer), status.code, byref(reason), listed, None
        )
        return True


class Bridge:
    """Moves pjsua's conference bridge on by hand, so that it needs no thread of its own."""

    def __init__(self) -> None:
        self._port = c_void_p(_C.pjsua_set_no_snd_dev())
        self._buffer = ctypes.create_string_buffer(FRAME_BYTES)
        self._time = 0

    def step(self) -> None:
        self._time += FRAME_SAMPLES
        address = ctypes.addressof(self._buffer)
        frame = _Frame(pj.PJMEDIA_FRAME_TYPE_AUDIO, address, FRAME_BYTES, self._time)
        _C.pjmedia_port_get_frame(self._port, byref(frame))


def read_frame(frame: Any) -> bytes:
    """`bytes(frame.buf)` makes one call for each byte."""
    if frame.type != pj.PJMEDIA_FRAME_TYPE_AUDIO or frame.buf.size() != FRAME_BYTES:
        return bytes(FRAME_BYTES)
    return ctypes.string_at(_first_pointer(int(frame.buf.this)), FRAME_BYTES)


def write_frame(frame: Any, audio: bytes) -> None:
    frame.type = pj.PJMEDIA_FRAME_TYPE_AUDIO
    frame.buf.resize(len(audio))
    ctypes.memmove(_first_pointer(int(frame.buf.this)), audio, len(audio))


def _first_pointer(structure: int) -> int:
    """A std::vector starts with the address of its elements, a pjsip_rx_data with its pool."""
    return int(ctypes.cast(structure, POINTER(c_size_t))[0])


def _empty_list() -> ctypes.Array[c_void_p]:
    links = (c_void_p * 2)()
    links[0] = links[1] = ctypes.addressof(links)
    return links


def _text(text: str) -> _Text:
    data = text.encode("utf-8", "surrogateescape")
    return _Text(data, len(data))
