"""Starlette's WebSocket, with the errors that a streamed line expects."""

from contextlib import suppress

from starlette.websockets import WebSocket, WebSocketDisconnect, WebSocketState

from ivr.telephony.stream.line import Message

MAX_MESSAGE_BYTES = 256 * 1024


async def read_message(socket: WebSocket) -> Message:
    """Raises EOFError once the client has closed."""
    message = await socket.receive()
    if message["type"] != "websocket.receive":
        raise EOFError
    data: Message = message["text"] if message.get("bytes") is None else message["bytes"]
    return data


async def write_message(socket: WebSocket, message: Message) -> None:
    """Raises ConnectionError once either side has closed."""
    if not _is_open(socket):
        raise ConnectionError
    try:
        await (
            socket.send_text(message) if isinstance(message, str) else socket.send_bytes(message)
        )
    except WebSocketDisconnect:
        raise ConnectionError from None


async def close_socket(socket: WebSocket, code: int = 1000) -> None:
    if _is_open(socket):
        with suppress(WebSocketDisconnect):
            await socket.close(code)


def _is_open(socket: WebSocket) -> bool:
    return socket.application_state == socket.client_state == WebSocketState.CONNECTED
