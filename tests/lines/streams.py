"""The far ends of the streamed lines: Asterisk's AudioSocket, Twilio, and a client of /v1/line.

Each talks to the real server on loopback, in real time, and shares no protocol code with it.
"""

import asyncio
import base64
import json
import secrets
import struct
import uuid
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from types import SimpleNamespace
from urllib.parse import parse_qs, parse_qsl, urlencode, urlsplit
from xml.etree import ElementTree

import httpx
import numpy as np
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from ivr.telephony.media.concealer import SILENCE
from ivr.telephony.media.playback import Playback
from ivr.telephony.media.terms import CODECS
from ivr.telephony.phone import Ending
from ivr.telephony.stream.audiosocket import AudioSocketSettings, serving_audiosocket
from ivr.web.server import serving_http
from ivr.web.twilio.settings import TwilioSettings

TWILIO = TwilioSettings("https://ivr.example.com/hotline", "an auth token")
OWN_FLOW = "https://flows.example.com/next?step=2"


@asynccontextmanager
async def serving_streams(hotline, switchboard):
    """Yields where the three lines listen."""
    async with AsyncExitStack() as parts:
        enter = parts.enter_async_context
        web = await enter(serving_http(hotline, "127.0.0.1", 0, switchboard, TWILIO))
        settings = AudioSocketSettings("127.0.0.1", 0)
        address = await enter(serving_audiosocket(settings, switchboard, hotline.store))
        # On a busy machine, the server may close a kept connection just as it is used again.
        fresh = httpx.Limits(max_keepalive_connections=0)
        options = {"base_url": web.url, "timeout": 60, "trust_env": False, "limits": fresh}
        api = httpx.AsyncClient(headers={"Authorization": f"Bearer {web.first_token}"}, **options)
        yield SimpleNamespace(
            url=web.url,
            token=web.first_token,
            audiosocket=address,
            api=await enter(api),
            public=await enter(httpx.AsyncClient(**options)),
        )


class Refused(Exception):
    pass


class FarEnd:
    """A caller who sends `burst` frames at a time. `heard` has a frame for each 20 ms or more."""

    def __init__(self, server, burst=1, transfers=True, on_frame=None, **details):
        self.heard, self.ending, self.clears = [], None, 0
        self.voice = Playback()
        self.say = self.voice.play
        self._server, self._burst, self._details = server, burst, details
        self._transfers, self._on_frame = transfers, on_frame
        self._keys, self._frames, self._leaving = [], [], False

    def press(self, keys):
        self._keys += keys

    def leave(self):
        self._leaving = True

    async def run(self):
        async with self.connected():
            speaking = asyncio.create_task(self._speak())
            with suppress(ConnectionClosed, EOFError, ConnectionError):
                await self.listen()
            speaking.cancel()
        result = {} if self._leaving else await self.result()
        parts = (result.get(name) or None for name in ("outcome", "target", "reference"))
        self.ending = Ending(*parts, self._leaving)
        return self.ending

    def hear(self, pcm):
        self._frames.append(np.frombuffer(pcm, "<i2"))

    async def _speak(self):
        loop, unsent = asyncio.get_running_loop(), []
        due = loop.time()
        with suppress(ConnectionClosed, ConnectionError):
            while not self._leaving:
                due += 0.02
                await asyncio.sleep(due - loop.time())
                unsent.append(self.voice.next_frame().tobytes())
                frames, self._frames = self._frames or [SILENCE], []
                self.heard += frames
                if self._on_frame:
                    self._on_frame(frames[-1])
                while self._keys:
                    await self.send_key(self._keys.pop(0))
                if len(unsent) >= self._burst:
                    while unsent:
                        await self.send_audio(unsent.pop(0))
            await self.hang_up()


class LineClient(FarEnd):
    def connected(self):
        self._told = {}
        url = f"{self._server.url.replace('http', 'ws')}/v1/line?{urlencode(self._details)}"
        headers = {"Authorization": f"Bearer {self._server.token}"}
        return self._holding(connect(url, additional_headers=headers, proxy=None))

    @asynccontextmanager
    async def _holding(self, connection):
        async with connection as self._socket:
            yield

    async def listen(self):
        async for message in self._socket:
            if isinstance(message, bytes):
                self.hear(message)
                continue
            facts = json.loads(message)
            self.clears += facts["type"] == "clear"
            if facts["type"] == "error":
                raise Refused(facts["detail"])
            if facts["type"] == "transfer":
                await self._tell(type="transferred", succeeded=self._transfers)
            if facts["type"] != "transfer" or self._transfers:
                self._told |= facts

    async def send_audio(self, pcm):
        await self._socket.send(pcm)

    async def send_key(self, key):
        await self._tell(type="key", key=key)

    async def hang_up(self):
        await self._socket.close()

    async def result(self):
        return self._told

    async def _tell(self, **facts):
        await self._socket.send(json.dumps(facts))


def socket_frame(kind, payload=b""):
    return struct.pack(">BH", kind, len(payload)) + payload


class AudioSocketClient(FarEnd):
    uuid = None

    @asynccontextmanager
    async def connected(self):
        self.uuid = self.uuid or uuid.uuid4()
        if self._details:
            path = f"/v1/audiosocket/{self.uuid}"
            (await self._server.api.post(path, data=self._details)).raise_for_status()
        self._reader, self._writer = await asyncio.open_connection(*self._server.audiosocket)
        self._writer.write(socket_frame(0x01, self.uuid.bytes))
        try:
            yield
        finally:
            self._writer.close()

    async def listen(self):
        while True:
            kind, length = struct.unpack(">BH", await self._reader.readexactly(3))
            assert (kind, length) in ((0x10, 320), (0x00, 0))
            if kind == 0x00:
                return
            self.hear(await self._reader.readexactly(length))

    async def send_audio(self, pcm):
        self._writer.write(socket_frame(0x10, pcm))

    async def send_key(self, key):
        self._writer.write(socket_frame(0x03, key.encode()))

    async def hang_up(self):
        self._writer.close()

    async def result(self):
        response = await self._server.api.get(f"/v1/audiosocket/{self.uuid}")
        if response.status_code == 404:
            raise Refused("no result")
        return dict(parse_qsl(response.raise_for_status().text))


def twilio_signature(url, form=None, auth_token=TWILIO.auth_token):
    from twilio.request_validator import RequestValidator

    return {"X-Twilio-Signature": RequestValidator(auth_token).compute_signature(url, form or {})}


async def twilio_post(server, url, form, headers=None):
    """Does the work of the TLS proxy too, which takes the public address off the request."""
    headers = twilio_signature(url, form) if headers is None else headers
    return await server.public.post(url.removeprefix(TWILIO.url), data=form, headers=headers)


def twilio_socket(server, url, headers=None):
    place = url.removeprefix(TWILIO.url.replace("https", "wss"))
    headers = twilio_signature(url) if headers is None else headers
    return connect(server.url.replace("http", "ws") + place, additional_headers=headers, proxy=None)


class TwilioClient(FarEnd):
    """Its webhook asks for a redirect to the user's own flow, unless `redirect` is None."""

    def __init__(self, server, number="+15550100", dialled="+15550199", **options):
        super().__init__(server, **{"redirect": OWN_FLOW, **options})
        self.call_sid, self.stream_sid = (f"{kind}{secrets.token_hex(16)}" for kind in ("CA", "MZ"))
        self.form = {"CallSid": self.call_sid, "From": number, "To": dialled, "CallerName": ""}
        query = urlencode({name: value for name, value in self._details.items() if value})
        self.webhook = f"{TWILIO.url}/twilio/voice{'?' if query else ''}{query}"
        self.sent, self.received = [], []

    async def ask(self, url, **fields):
        response = await twilio_post(self._server, url, self.form | fields)
        if response.status_code != 200:
            raise Refused(f"{response.status_code} {response.text}")
        return ElementTree.fromstring(response.content)

    def start_event(self, twiml):
        start = {
            "streamSid": self.stream_sid,
            "callSid": self.call_sid,
            "tracks": ["inbound"],
            "mediaFormat": {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1},
            "customParameters": {p.get("name"): p.get("value") for p in twiml.iter("Parameter")},
        }
        return {"event": "start", "start": start}

    @asynccontextmanager
    async def connected(self):
        self.twiml = await self.ask(self.webhook)
        url = self.twiml.find("Connect/Stream").get("url")
        async with twilio_socket(self._server, url) as self._socket:
            await self._tell(event="connected", protocol="Call", version="1.0.0")
            await self._tell(**self.start_event(self.twiml))
            yield

    async def listen(self):
        async for text in self._socket:
            self.received.append(event := json.loads(text))
            assert event["streamSid"] == self.stream_sid
            self.clears += event["event"] == "clear"
            if event["event"] == "media":
                self.hear(CODECS["PCMU"].decode(base64.b64decode(event["media"]["payload"])))
            elif event["event"] == "mark":
                await self._tell(event="mark", mark=event["mark"])

    async def send_audio(self, pcm):
        payload = base64.b64encode(CODECS["PCMU"].encode(pcm)).decode()
        await self._tell(event="media", media={"track": "inbound", "payload": payload})

    async def send_key(self, key):
        await self._tell(event="dtmf", dtmf={"track": "inbound_track", "digit": key})

    async def hang_up(self):
        await self._tell(event="stop", stop={"callSid": self.call_sid})
        await self._socket.close()

    async def result(self):
        self.last_twiml = await self.ask(self.twiml.findtext("Redirect"))
        query = parse_qs(urlsplit(self.last_twiml.findtext("Redirect", "")).query)
        return {name: value for name, (value,) in query.items()}

    async def _tell(self, **event):
        numbered = {"sequenceNumber": str(len(self.sent)), "streamSid": self.stream_sid}
        self.sent.append(json.dumps(event | numbered))
        await self._socket.send(self.sent[-1])


FAR_ENDS = {"browser": LineClient, "audiosocket": AudioSocketClient, "twilio": TwilioClient}


async def until(condition):
    while not condition():
        await asyncio.sleep(0.02)


async def keying(far, keys):
    """Runs a call in which the caller types ahead."""
    far.press(keys)
    return await far.run()
