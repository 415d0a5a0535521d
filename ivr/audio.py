"""Telephone audio as every part passes it: mono, 8 kHz, 16-bit."""

import re
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from ivr.errors import IvrError

Pcm = NDArray[np.int16]
Floats = NDArray[np.float32]
Seconds = float
Channel = Literal["left", "right", "1", "2", "mix"]

SAMPLE_RATE = 8000
FRAME_SECONDS = 0.02
FRAME_SAMPLES = 160
MAX_RECORDING_SECONDS = 120
_MAX_RATE = 384_000
_MAX_FILE_SAMPLES = MAX_RECORDING_SECONDS * 192_000 * 2
_UNKNOWN_FORMAT = 1  # libsndfile's SF_ERR_UNRECOGNISED_FORMAT.
_CUT_OFF = "the file is cut off; its header promises more audio"
_TRACKS_MAY_DIFFER: Seconds = 0.4  # The sound of a video can end before its picture.
_MAX_PLANES = 6  # PyAV reads past the end of a frame that has eight channels or more.
FORMATS = "WAV, FLAC, Ogg, MP3, WebM or M4A, or a file named .ulaw, .alaw, .sln or .gsm"
# The coding and rate of the files that Asterisk and FreeSWITCH write without a header.
HEADERLESS = {
    **dict.fromkeys([".ulaw", ".ul", ".mu", ".pcmu"], ("ULAW", 8000)),
    **dict.fromkeys([".alaw", ".al", ".pcma"], ("ALAW", 8000)),
    **dict.fromkeys([".sln", ".slin"], ("PCM_16", 8000)),
    **{f".sln{khz}": ("PCM_16", khz * 1000) for khz in (16, 24, 32, 48)},
    ".gsm": ("GSM610", 8000),
}


class AudioError(IvrError):
    """A recording cannot be used."""


def to_floats(audio: Pcm) -> Floats:
    return audio.astype(np.float32) / np.float32(32768)


def to_pcm(samples: Floats) -> Pcm:
    pcm: Pcm = np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)
    return pcm


def resample(samples: Floats, rate: int, new_rate: int = SAMPLE_RATE) -> Floats:
    if rate == new_rate:
        return samples
    from scipy.signal import resample_poly  # Slow to import, and serving calls needs none.

    return np.asarray(resample_poly(samples, new_rate, rate), np.float32)


def read_audio(
    source: Path | BinaryIO, name: str | None = None, channel: Channel | None = None
) -> Pcm:
    """Reads a recording at any usual rate. Channels that differ need a choice of `channel`.

    A file without a header is known by the ending of its `name`, as a PBX writes it.
    """
    name = name or str(source)
    if isinstance(source, Path) and not source.is_file():
        raise AudioError(f"{name}: no such file")
    suffix = Path(name).suffix.lower()
    if suffix in (".raw", ".pcm"):
        raise AudioError(f"{name}: raw audio does not say its rate or coding; convert it to WAV")
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
        try:
            channels, rate = _decode(file, suffix)
            samples = _one_channel(np.nan_to_num(channels), rate, channel)
        except AudioError as error:
            raise AudioError(f"{name}: {error}") from None
    if rate != SAMPLE_RATE:
        # Not `resample`, whose first use would hold up a speech worker while scipy loads.
        samples = soxr.resample(samples, rate, SAMPLE_RATE)
    if not len(samples):
        raise AudioError(f"{name}: the file holds no audio")
    return to_pcm(samples)


def _decode(file: BinaryIO, suffix: str) -> tuple[Floats, int]:
    """The samples by time and channel, and their rate."""
    layout = {}
    if suffix in HEADERLESS:
        subtype, rate = HEADERLESS[suffix]
        layout = {"format": "RAW", "subtype": subtype, "samplerate": rate, "channels": 1}
    try:
        with soundfile.SoundFile(file, **layout) as sound:
            _check_size(sound.frames, sound.channels, sound.samplerate)
            if _is_cut_off(sound):
                raise AudioError(_CUT_OFF)
            return sound.read(sound.frames, dtype="float32", always_2d=True), sound.samplerate
    except soundfile.LibsndfileError as error:
        if error.code != _UNKNOWN_FORMAT:
            raise AudioError(f"not readable as audio ({error.error_string})") from None
    file.seek(0)
    return _decode_with_ffmpeg(file)


def _decode_with_ffmpeg(file: BinaryIO) -> tuple[Floats, int]:
    """For what browsers and phones record."""
    import av  # Slow to import, and calls need none.

    pieces, frames, rate = [], 0, SAMPLE_RATE
    to_planar = av.AudioResampler("fltp")
    try:
        # Other formats, such as playlists, could make FFmpeg open files or addresses.
        with av.open(file, "r", options={"format_whitelist": "matroska,mov,aac,amr"}) as container:
            if len(container.streams.audio) != 1:
                raise AudioError(f"expected one audio track, found {len(container.streams.audio)}")
            if container.streams.audio[0].codec_context is None:  # PyAV would crash on it.
                raise AudioError("its audio is in an unknown coding")
            promised = (container.duration or 0) / av.time_base  # Browsers state none.
            for decoded in container.decode(audio=0):
                if decoded.layout.nb_channels > _MAX_PLANES:
                    raise AudioError(f"more than the limit of {_MAX_PLANES} channels")
                for frame in to_planar.resample(decoded):
                    frames, rate = frames + frame.samples, frame.sample_rate
                    _check_size(frames, frame.layout.nb_channels, rate)
                    pieces.append(frame.to_ndarray().T)
        if frames / rate < promised - _TRACKS_MAY_DIFFER:
            raise AudioError(_CUT_OFF)
        return np.concatenate(pieces or [np.zeros((0, 1))], dtype=np.float32), rate
    except (av.FFmpegError, ValueError, OSError):
        raise AudioError(f"not readable as audio: expected {FORMATS}") from None


def _check_size(frames: int, channels: int, rate: int) -> None:
    if rate > _MAX_RATE:
        raise AudioError(f"its rate is over the limit of {_MAX_RATE:,} Hz")
    if frames > MAX_RECORDING_SECONDS * rate:
        raise AudioError(f"longer than the limit of {MAX_RECORDING_SECONDS} s")
    if frames * channels > _MAX_FILE_SAMPLES:
        raise AudioError(f"more than the limit of {_MAX_FILE_SAMPLES:,} samples")


def _one_channel(channels: Floats, rate: int, channel: Channel | None) -> Floats:
    """A recorded call has the agent on one channel, and what the agent says proves nothing."""
    count = channels.shape[1]
    if count > 1 and channel in ("left", "right", "1", "2"):
        return np.ascontiguousarray(channels[:, int(channel in ("right", "2"))])
    first, others = channels[:, 0], channels.T[1:]
    if channel != "mix" and not all(_is_copy(other, first, rate) for other in others):
        raise AudioError(
            f"its {count} channels differ: choose the caller's with the option `channel`, "
            "which is left or right, or mix if they hold one speaker"
        )
    mixed: Floats = channels.mean(axis=1)
    return mixed


def _is_copy(copy: Floats, original: Floats, rate: int) -> bool:
    """Whether two channels hold the same sound throughout, at about the same level."""
    if not original.any():
        return not copy.any()
    gain = np.clip(np.vdot(copy, original) / np.vdot(original, original), 0.25, 4)
    starts = np.arange(0, len(copy), max(1, rate // 4))
    difference = np.add.reduceat((copy - gain * original) ** 2, starts)
    return bool(difference.max() <= 0.01 * np.add.reduceat(copy**2, starts).max())


def _is_cut_off(file: soundfile.SoundFile) -> bool:
    """libsndfile reads a short WAV or AIFF without complaint, and only its log tells."""
    sizes = re.findall(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", file.extra_info)
    # A recorder that writes to a pipe leaves a huge placeholder as the size.
    return any(int(found) < int(promised) < 0x7F000000 for promised, found in sizes)


def write_wav(path: Path, audio: Pcm) -> None:
    soundfile.write(path, audio, SAMPLE_RATE, format="WAV")
