"""What is kept of speech for comparing voices. Sound cannot be rebuilt from it."""

import io
from dataclasses import dataclass

import numpy as np

from ivr.audio import Floats, Seconds


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """Sums over speech, without its order. Summaries of one voice add up."""

    seconds: Seconds
    total: Floats  # [dimension]: each answer's embedding, times its seconds.
    phone_counts: Floats  # [phone]
    phone_totals: Floats  # [phone, dimension]
    # The part that Parakeet's own layers embedded, in release 0.1.0. It scores lower against ours.
    parakeet_seconds: Seconds = 0.0

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(
            self.seconds + other.seconds,
            self.total + other.total,
            self.phone_counts + other.phone_counts,
            self.phone_totals + other.phone_totals,
            self.parakeet_seconds + other.parakeet_seconds,
        )

    def faded_to(self, seconds: Seconds) -> "Summary":
        share = min(1.0, seconds / self.seconds)
        return Summary(
            self.seconds * share,
            self.total * share,
            self.phone_counts * share,
            self.phone_totals * share,
            self.parakeet_seconds * share,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Sample:
    """One or more answers. Its phones spell out what was said, so it outlives no attempt."""

    seconds: Seconds
    total: Floats
    phones: Floats  # [spoken, phone]: a 1 in each row.
    lengths: Floats  # [spoken], in frames.
    vectors: Floats  # [spoken, dimension]

    def __add__(self, other: "Sample") -> "Sample":
        return Sample(
            self.seconds + other.seconds,
            self.total + other.total,
            np.concatenate([self.phones, other.phones]),
            np.concatenate([self.lengths, other.lengths]),
            np.concatenate([self.vectors, other.vectors]),
        )

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        np.savez(file, **vars(self))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Sample":
        with np.load(io.BytesIO(data)) as arrays:
            parts = dict(arrays)
        return cls(float(parts.pop("seconds")), **parts)

    def summary(self) -> Summary:
        counts = self.phones.sum(axis=0)
        return Summary(self.seconds, self.total, counts, self.phones.T @ self.vectors)
