"""Lines whose audio comes as an ordered stream of bytes, over TCP or a WebSocket."""
