"""A pipecat processor that verifies the caller in the agent's own voice."""

import asyncio

from ivr.client.call import Call, CallError, Clear, Prompt, Result, connect

try:
    from pipecat.frames import frames
    from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("This needs the extra `pipecat`: pip install '.[pipecat]'") from error

# What carries the caller's answers, or would make the agent respond to them.
_FROM_CALLER = (
    frames.InputAudioRawFrame,
    frames.InputDTMFFrame,
    frames.TranscriptionFrame,
    frames.InterimTranscriptionFrame,
)


class CallerVerifier(FrameProcessor):
    """Put it right after `transport.input()`. It passes everything on until `verify` is called.

    While it verifies, the caller's audio and keys go to the hotline and no further. The prompts
    go to the pipeline's text-to-speech, and stay out of the language model's context.
    """

    def __init__(self, url: str, token: str) -> None:
        super().__init__()
        self._url, self._token = url, token
        self._rate: int | None = None
        self._verifying: asyncio.Task[Result] | None = None
        self._call: Call | None = None
        self._prompt: Prompt | None = None
        self._prompt_has_begun = False

    async def verify(self, **details: str) -> Result:
        """Runs one call. The `details` are those of `connect`. Raises CallError.

        If the task that awaits this is cancelled, the call goes on, so that the rest of an answer
        cannot reach the recogniser.
        """
        if self._is_verifying:
            raise CallError("A verification is under way already.")
        self._verifying = asyncio.create_task(self._run_call(details))
        return await asyncio.shield(self._verifying)

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.InputAudioRawFrame):
            self._rate = frame.sample_rate
        if self._call:
            await self._tell_call(self._call, frame)
        if not (self._is_verifying and isinstance(frame, _FROM_CALLER)):
            await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        await super().cleanup()  # type: ignore[no-untyped-call]
        if self._verifying:
            self._verifying.cancel()
            await asyncio.wait([self._verifying])

    @property
    def _is_verifying(self) -> bool:
        return self._verifying is not None and not self._verifying.done()

    async def _run_call(self, details: dict[str, str]) -> Result:
        rate = self._rate or self.processor_setup.audio_in_sample_rate
        try:
            async with connect(
                self._url, self._token, prompts="text", encoding="pcm", rate=rate, **details
            ) as self._call:
                async for event in self._call:
                    if isinstance(event, Prompt):
                        self._prompt, self._prompt_has_begun = event, False
                        speak = frames.TTSSpeakFrame(event.text, append_to_context=False)
                        await self.push_frame(speak)
                    elif isinstance(event, Clear):
                        self._prompt = None
                        await self.broadcast_interruption()  # type: ignore[no-untyped-call]
                return self._call.result
        finally:
            self._call = self._prompt = None

    async def _tell_call(self, call: Call, frame: frames.Frame) -> None:
        match frame:
            case frames.InputAudioRawFrame():
                samples = memoryview(frame.audio).cast("h")
                await call.send_audio(samples[:: frame.num_channels].tobytes())
            case frames.InputDTMFFrame():
                await call.press(frame.button.value)
            case frames.BotStartedSpeakingFrame():
                self._prompt_has_begun = True
            case frames.BotStoppedSpeakingFrame() if self._prompt and self._prompt_has_begun:
                prompt, self._prompt = self._prompt, None
                await call.spoken(prompt)
