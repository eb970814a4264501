"""Simulates filterbanks with pulsars, a receiver's faults and interference.

It is written from the physics, and shares no code with Stretto or with fakepsr.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating]
Random = np.random.Generator

CHANNELS = 128
SAMPLES = 2**18
SAMPLE_S = 200e-6
DURATION_S = SAMPLES * SAMPLE_S
CHANNEL_MHZ = 400.0 / CHANNELS
FREQS_MHZ = 1600.0 - CHANNEL_MHZ * (np.arange(CHANNELS) + 0.5)
CENTRE_MHZ = float(FREQS_MHZ.mean())
DELAYS_S = (FREQS_MHZ**-2.0 - FREQS_MHZ[0] ** -2.0) / 2.41e-4  # For a DM of 1.
TIMES_S = np.arange(SAMPLES) * SAMPLE_S
PROFILE_BINS = 4096


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@dataclass(frozen=True)
class Pulsar:
    period_s: float
    dm: float
    snr: float  # Of a matched filter, in the noise alone.
    duty: float
    interpulse: float = 0.0  # Its height over the main pulse's.
    interpulse_phase: float = 0.5
    scattering: float = 0.0  # At the band's centre, in pulse widths.
    scintles: float = 0.0  # Across the band.
    nulling: float = 0.0  # The fraction of the time for which it is off.


def random_pulsar(rng: Random) -> Pulsar:
    period_s = log_uniform(rng, 0.0015, 4.0)
    # The sweep within a channel is 9 us for each unit of DM, and must leave a pulse.
    dm = log_uniform(rng, 3.0, min(300.0, period_s / 40e-6))
    typical_duty = 0.03 * period_s**-0.28
    return Pulsar(
        period_s,
        dm,
        log_uniform(rng, 12.0, 3000.0),
        min(0.35, typical_duty * log_uniform(rng, 0.3, 2.5)),
        rng.uniform(0.1, 0.7) * (rng.random() < 0.2),
        float(rng.choice([0.5, rng.uniform(0.4, 0.6)])),
        log_uniform(rng, 0.1, 2.0) * (rng.random() < 0.3),
        log_uniform(rng, 2.0, 60.0) * (rng.random() < 0.4),
        rng.uniform(0.2, 0.7) * (period_s > 0.1 and rng.random() < 0.4),
    )


def profile(pulsar: Pulsar, freq_mhz: float) -> Floats:
    """One turn from half a turn before the pulse, scattered, smeared and sampled."""
    k = np.arange(PROFILE_BINS // 2 + 1)
    shape = np.exp(-2.0 * (np.pi * k * pulsar.duty / 2.355) ** 2) * (-1.0) ** k
    shape = shape * (
        1.0 + pulsar.interpulse * np.exp(-2j * np.pi * k * pulsar.interpulse_phase)
    )
    tail = min(0.15, pulsar.scattering * pulsar.duty) * (freq_mhz / CENTRE_MHZ) ** -4.0
    smear_s = 2.0 * pulsar.dm * CHANNEL_MHZ / (2.41e-4 * freq_mhz**3)
    shape *= np.sinc(k * smear_s / pulsar.period_s) / (1.0 + 2j * np.pi * k * tail)
    return np.fft.irfft(shape * np.sinc(k * SAMPLE_S / pulsar.period_s))


def smooth_noise(rng: Random, size: int, wiggles: float) -> NDArray[np.complexfloating]:
    """Complex Gaussian noise with about that many independent values."""
    cycles = np.fft.fftfreq(4 * size, 1.0 / size)
    white = rng.standard_normal(4 * size) + 1j * rng.standard_normal(4 * size)
    return np.fft.ifft(white * np.exp(-((2.0 * cycles / wiggles) ** 2)))[:size]


def pulse_energies(rng: Random, pulsar: Pulsar, turns: int) -> Floats:
    energies = rng.lognormal(0.0, 0.5, turns)
    if pulsar.nulling > 0:
        state = smooth_noise(rng, turns, min(turns / 2, log_uniform(rng, 6, 60))).real
        energies *= state > np.quantile(state, pulsar.nulling)
    energies /= energies.mean()
    return energies


def add_pulsar(rng: Random, data: Floats, pulsar: Pulsar) -> None:
    """data is [channel][time], with noise of variance 1."""
    gains = (FREQS_MHZ / CENTRE_MHZ) ** -1.6
    if pulsar.scintles > 0:
        gains = gains * np.abs(smooth_noise(rng, CHANNELS, pulsar.scintles)) ** 2
    profiles = [gain * profile(pulsar, mhz) for gain, mhz in zip(gains, FREQS_MHZ)]
    # The S/N is that of the plain sum over channels, which is what a search has.
    scale = pulsar.snr / np.mean(profiles, axis=0).std() / np.sqrt(data.size)
    lags_s = pulsar.dm * DELAYS_S
    start = 1.0 + rng.random() + np.ceil(lags_s[-1] / pulsar.period_s)
    turns = start + TIMES_S / pulsar.period_s
    energies = pulse_energies(rng, pulsar, int(turns[-1]) + 2).astype(np.float32)
    for row, shape, lag_s in zip(data, profiles, lags_s):
        bins = np.rint((turns - lag_s / pulsar.period_s) * PROFILE_BINS).astype(int)
        pulse = (scale * shape).astype(np.float32)[bins % PROFILE_BINS]
        row += pulse * energies[bins // PROFILE_BINS]


def some_channels(rng: Random, fewest: int, most: int) -> slice:
    count = int(rng.integers(fewest, most + 1))
    first = int(rng.integers(CHANNELS - count + 1))
    return slice(first, first + count)


def some_samples(rng: Random, shortest_s: float, longest_s: float) -> slice:
    first = int(rng.integers(SAMPLES))
    return slice(
        first, first + 1 + int(log_uniform(rng, shortest_s, longest_s) / SAMPLE_S)
    )


def add_wave(data: Floats, wave: Floats, snr: float) -> None:
    data += (wave * snr / np.sqrt(len(data) * np.sum(wave**2))).astype(np.float32)


def add_hum(rng: Random, data: Floats) -> None:
    """The mains and its harmonics, at a frequency that wanders."""
    turns = rng.choice([50.0, 60.0]) * TIMES_S + rng.uniform(0, 0.4) * np.sin(
        TIMES_S / 9
    )
    wave = sum(
        rng.random() / k * np.sin(2 * np.pi * (k * turns + rng.random()))
        for k in range(1, 9)
    )
    add_wave(data, np.asarray(wave), log_uniform(rng, 20, 500))


def add_tones(rng: Random, data: Floats) -> None:
    """Square waves in a few channels each."""
    for _ in range(rng.integers(2, 9)):
        wave = np.sign(np.sin(2 * np.pi * log_uniform(rng, 3, 800) * TIMES_S))
        add_wave(data[some_channels(rng, 1, 6)], wave, log_uniform(rng, 15, 200))


def add_bursts(rng: Random, data: Floats) -> None:
    """Bursts over part of the band, and sparks over all of it."""
    for _ in range(rng.integers(5, 30)):
        band = some_channels(rng, CHANNELS // 16, CHANNELS // 2)
        data[band, some_samples(rng, 0.002, 0.2)] += log_uniform(rng, 0.3, 5)
        data[:, some_samples(rng, 1e-4, 0.003)] += log_uniform(rng, 0.5, 8)


def add_noisy_channels(rng: Random, data: Floats) -> None:
    for row in rng.choice(CHANNELS, CHANNELS // 20):
        is_on = smooth_noise(rng, SAMPLES // 256, 12).real.repeat(256) > 0
        data[row] += is_on * rng.uniform(1, 5) * (1 + rng.standard_normal(SAMPLES))


def add_radar(rng: Random, data: Floats) -> None:
    """Brief pulses in part of the band, which are strong whenever the dish turns past."""
    pulses = TIMES_S * log_uniform(rng, 100, 700) % 1 < 0.1
    beam = 0.05 + (TIMES_S / rng.uniform(4, 12) % 1 < 0.03)
    add_wave(data[some_channels(rng, 4, 24)], pulses * beam, log_uniform(rng, 30, 300))


def add_sweeper(rng: Random, data: Floats) -> None:
    """A carrier that sweeps linearly up part of the band, at irregular times."""
    band = data[some_channels(rng, 16, 64)]
    dwell = int(rng.integers(4, 60))
    for start in rng.integers(SAMPLES - dwell * len(band), size=rng.integers(2, 12)):
        for step, row in enumerate(band[::-1]):
            row[start + step * dwell : start + (step + 1) * dwell] += 4.0


def add_motor(rng: Random, data: Floats) -> None:
    """A whine across the band, whose pitch falls."""
    turns = log_uniform(rng, 15, 400) * TIMES_S - rng.uniform(0, 0.02) * TIMES_S**2
    add_wave(data, np.sin(2 * np.pi * turns), log_uniform(rng, 15, 100))


def add_level_jumps(rng: Random, data: Floats) -> None:
    """An attenuator that switches, and lost packets."""
    for _ in range(rng.integers(1, 3)):
        data[:, rng.integers(SAMPLES) :] += rng.uniform(-1, 1)
        data[some_channels(rng, 16, 32), some_samples(rng, 0.002, 0.05)] = -10.0


INTERFERENCE: tuple[Callable[[Random, Floats], None], ...] = (
    add_hum,
    add_tones,
    add_bursts,
    add_noisy_channels,
    add_radar,
    add_sweeper,
    add_motor,
    add_level_jumps,
)


def add_drift(rng: Random, data: Floats) -> None:
    """Red noise that all channels share. In their sum it equals the white noise at 0.3 to 3 Hz."""
    hz = np.fft.rfftfreq(SAMPLES, SAMPLE_S)
    hz[0] = np.inf
    red = np.fft.rfft(rng.standard_normal(SAMPLES)) * log_uniform(rng, 0.3, 3) / hz
    data += (np.fft.irfft(red) / np.sqrt(CHANNELS)).astype(np.float32)


def random_bandpass(rng: Random) -> Floats:
    """A slope of up to 6 dB, a ripple, and edges that roll off."""
    x = (np.arange(CHANNELS) + 0.5) / CHANNELS
    slope = 10 ** (rng.uniform(-0.6, 0.6) * (x - 0.5))
    ripple = 1 + 0.1 * np.sin(2 * np.pi * rng.uniform(3, 9) * x)
    bandpass: Floats = slope * ripple * np.sin(np.pi * x) ** 0.3
    bandpass /= bandpass.max()
    return bandpass


def sigproc_header(freqs_mhz: Floats, sample_s: float, bits: int) -> bytes:
    def word(text: str) -> bytes:
        return struct.pack("<i", len(text)) + text.encode()

    header = word("HEADER_START")
    for key, count in {"nchans": len(freqs_mhz), "nbits": bits, "nifs": 1}.items():
        header += word(key) + struct.pack("<i", count)
    reals = {"fch1": freqs_mhz[0], "foff": freqs_mhz[1] - freqs_mhz[0]}
    for key, value in {**reals, "tsamp": sample_s, "tstart": 6e4}.items():
        header += word(key) + struct.pack("<d", value)
    return header + word("HEADER_END")


def write_filterbank(path: Path, data: Floats, bandpass: Floats) -> None:
    """8-bit SIGPROC, with a deviation of 6 where the bandpass is 1."""
    levels = (6.0 * data + 60.0) * bandpass[:, None].astype(np.float32)
    samples = np.clip(np.rint(levels), 0, 255).astype(np.uint8)
    path.write_bytes(sigproc_header(FREQS_MHZ, SAMPLE_S, 8) + samples.T.tobytes())
