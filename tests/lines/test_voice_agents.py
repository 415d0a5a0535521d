"""The Python client, and the processor inside a real pipecat pipeline."""

import asyncio
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soxr

from ivr.client import Audio, CallError, Clear, Prompt, connect
from ivr.dialogue import parts
from ivr.telephony.media.playback import Playback
from ivr.telephony.media.terms import CODECS
from ivr.web import line
from ivr.web.backend import Backend
from tests.lines.conftest import ZIP
from tests.lines.streams import until


def test_the_client_imports_no_speech_or_sip_code():
    code = "import sys, ivr.client; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    ours = {name for name in loaded if name.startswith("ivr.")}
    assert (ours, "numpy" in loaded) == ({"ivr.client", "ivr.client.call", "ivr.errors"}, False)


@pytest.mark.parametrize(("encoding", "rate"), [("mulaw", 8000), ("pcm", 48000)])
def test_an_agent_says_the_prompts_itself(server, account, answer, encoding, rate):
    data = soxr.resample(np.pad(answer, (4000, 12000)), 8000, rate).tobytes()
    data = CODECS["PCMU"].encode(data) if encoding == "mulaw" else data
    details = {"account": account, "external_id": "room 7", "encoding": encoding, "rate": rate}

    async def call():
        said = []
        async with connect(server.url, server.token, **details) as call:
            async for prompt in call:
                said.append(prompt.text)
                await call.spoken(prompt)
                if len(said) == 1:
                    await call.send_audio(data)
        return said, call.result

    said, result = server.run(call())
    assert (said, result.verified, result.account) == (
        ["Zip code?", "Yes. Hold on."],
        True,
        account,
    )
    assert server.store.references.redeem(result.reference).external_id == "room 7"


def test_the_call_waits_for_the_agent_and_an_interruption_clears_its_prompt(server, account):
    async def call():
        async with connect(server.url, server.token, account=account) as call:
            events, live = aiter(call), server.hotline.calls[call.id]
            question = await anext(events)
            await call.press("11122")
            interruption, goodbye = await anext(events), await anext(events)
            await call.spoken(question)  # Too late to mean anything.
            waited_until = live.seconds + 1
            await until(lambda: live.seconds > waited_until)
            await call.spoken(goodbye)
            return interruption, goodbye.text, await anext(events, None), call.result

    *events, result = server.run(call())
    assert (events, result.outcome, result.account) == ([Clear(), "No.", None], "rejected", None)


def test_an_agent_that_never_finishes_speaking_does_not_hold_the_call(server, account, monkeypatch):
    monkeypatch.setattr(line, "_SPEAKING_ALLOWANCE", 0.1)
    monkeypatch.setattr(line, "_SLOWEST_VOICE", 0)

    async def call():
        async with connect(server.url, server.token) as call:
            await call.press(account + ZIP)
            async for _ in call:
                pass
        return call.result

    assert server.run(call()).verified


def test_prompts_come_as_audio_in_the_stated_format(server):
    async def first_events():
        async with connect(server.url, server.token, prompts="audio", rate=24000) as call:
            events = aiter(call)
            return [await anext(events) for _ in range(5)]

    events = server.run(first_events())
    assert Prompt("Account?") in events
    assert {len(event.data) for event in events if isinstance(event, Audio)} == {960}


def test_a_call_that_cannot_start_says_why(server):
    async def call(token, **details):
        async with connect(server.url, token, **details):
            pass

    with pytest.raises(CallError, match="401"):
        server.run(call("wrong"))
    with pytest.raises(CallError, match="acount"):
        server.run(call(server.token, acount="1"))


def test_an_agent_cannot_say_a_recording_that_has_no_text(server, monkeypatch):
    greeting = parts.Prompt.model_construct(audio=Path("hello.wav"))
    recorded = server.hotline.dialogues[0].model_copy(update={"greeting": greeting})
    monkeypatch.setattr(Backend, "dialogue", lambda *_: recorded)
    with pytest.raises(CallError, match=r"hello\.wav has no text"):
        server.run(connect(server.url, server.token).__aenter__())


def test_in_a_pipecat_pipeline_the_answers_never_reach_the_recogniser(server, account, answer):
    pytest.importorskip("pipecat")
    from pipecat.audio.dtmf.types import KeypadEntry
    from pipecat.frames import frames
    from pipecat.pipeline.pipeline import Pipeline
    from pipecat.pipeline.worker import PipelineParams, PipelineWorker
    from pipecat.services.settings import STTSettings, TTSSettings
    from pipecat.services.stt_service import STTService
    from pipecat.services.tts_service import TTSService
    from pipecat.transports.base_input import BaseInputTransport
    from pipecat.transports.base_output import BaseOutputTransport
    from pipecat.transports.base_transport import TransportParams
    from pipecat.workers.runner import WorkerRunner

    from ivr.client.pipecat import CallerVerifier

    voice, recognised, said = Playback(), [], []

    class Microphone(BaseInputTransport):
        async def start(self, frame):
            await super().start(frame)
            await self.set_transport_ready(frame)

        async def stream(self):
            while True:
                audio = np.repeat(voice.next_frame(), 2).tobytes()
                await self.push_audio_frame(frames.InputAudioRawFrame(audio, 16000, 1))
                await asyncio.sleep(0.02)

    class Recogniser(STTService):
        async def process_frame(self, frame, direction):
            if isinstance(frame, frames.InputDTMFFrame):
                recognised.append(b"key")
            await super().process_frame(frame, direction)

        async def run_stt(self, audio):
            recognised.append(audio)
            yield None

    class Synthesiser(TTSService):
        async def run_tts(self, text, context_id):
            said.append(text)
            yield frames.TTSAudioRawFrame(b"\0\x10" * 1600, 16000, 1, context_id=context_id)

    class Loudspeaker(BaseOutputTransport):
        async def start(self, frame):
            await super().start(frame)
            await self.set_transport_ready(frame)

        async def write_audio_frame(self, frame):
            return True

    async def converse():
        transport = TransportParams(audio_in_enabled=True, audio_out_enabled=True)
        microphone, verifier = Microphone(transport), CallerVerifier(server.url, server.token)
        recogniser = Recogniser(settings=STTSettings(model=None, language=None))
        settings = TTSSettings(model=None, voice=None, language=None)
        synthesiser = Synthesiser(push_start_frame=True, push_stop_frames=True, settings=settings)
        pipeline = Pipeline([microphone, verifier, recogniser, synthesiser, Loudspeaker(transport)])
        rates = PipelineParams(audio_in_sample_rate=16000, audio_out_sample_rate=16000)
        worker, started = PipelineWorker(pipeline, params=rates), asyncio.Event()
        worker.add_event_handler("on_pipeline_started", lambda *_: started.set())
        runner = WorkerRunner(handle_sigint=False)
        await runner.add_workers(worker)
        running = asyncio.create_task(runner.run())
        await started.wait()
        streaming = asyncio.create_task(microphone.stream())
        await until(lambda: recognised)
        verifying = asyncio.create_task(verifier.verify())
        await until(lambda: said)
        for key in account:
            await microphone.push_frame(frames.InputDTMFFrame(KeypadEntry(key)))
        await until(lambda: len(said) == 2)
        voice.play(np.pad(answer, (4000, 0)))
        result = await verifying
        assert not any(b"".join(recognised))
        voice.play(answer)
        await until(lambda: any(recognised[-1]))
        streaming.cancel()
        await worker.cancel()
        await running
        return result

    result = asyncio.run(asyncio.wait_for(converse(), 90))
    assert (result.verified, result.account) == (True, account)
    assert said == ["Account?", "Zip code?", "Yes. Hold on."]
