-- A survey, version 1. docs/survey.md describes the tables.

CREATE TABLE beams (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  folder TEXT NOT NULL UNIQUE,  -- Relative to this file's folder, if it lies within that.
  fingerprint TEXT NOT NULL,    -- The sizes and dates of the files that were read.
  state TEXT NOT NULL,          -- finished, failed or missing
  problem TEXT,
  name TEXT, source TEXT, telescope TEXT,
  ra_deg REAL, dec_deg REAL,
  start_mjd REAL, duration_s REAL,
  low_mhz REAL, high_mhz REAL,
  width_deg REAL,               -- At half power, or 0 if it is not known.
  velocity REAL,                -- A topocentric frequency is the listed one times 1 - velocity.
  low_dm REAL, high_dm REAL,
  masked_fraction REAL
);

CREATE TABLE signals (
  id INTEGER PRIMARY KEY,
  beam_id INTEGER NOT NULL REFERENCES beams ON DELETE CASCADE,
  kind TEXT NOT NULL,           -- periodic or burst
  role TEXT NOT NULL,           -- candidate, rejected, or pulse (of a pulsar that the beam lists)
  -- The rest are the columns of candidates.csv.
  rank INTEGER, name TEXT, period_s REAL, frequency_hz REAL, fdot_hz_s REAL,
  acceleration_m_s2 REAL, dm REAL, sigma REAL, search_sigma REAL, snr REAL, harmonics INTEGER,
  r REAL, z REAL, w REAL, hits INTEGER, expected_noise REAL, near_dm_zero BOOLEAN, known TEXT,
  fold_period_s REAL, fold_period_derivative REAL, fold_dm REAL, fold_dm_error REAL,
  fold_reduced_chi_squared REAL, fold_sigma REAL, plot TEXT, fold_snr REAL, period_error_s REAL,
  dm_error REAL, duty_cycle REAL, scattering_s REAL, log10_odds_dm_zero REAL, band_fraction REAL,
  time_fraction REAL, brightest_moment REAL, beam TEXT, ra_deg REAL, dec_deg REAL, start_mjd REAL,
  duration_s REAL, barycentric BOOLEAN, orbit_period_s REAL, orbit_radius_s REAL, pfd TEXT,
  par TEXT, nature TEXT, explanation TEXT
);
CREATE INDEX signals_of_beam ON signals (beam_id);

CREATE TABLE harmonics (
  signal_id INTEGER NOT NULL REFERENCES signals ON DELETE CASCADE,
  period_s REAL, dm REAL, sigma REAL
);
CREATE INDEX harmonics_of_signal ON harmonics (signal_id);

CREATE TABLE tones (
  beam_id INTEGER NOT NULL REFERENCES beams ON DELETE CASCADE,
  frequency_hz REAL, width_hz REAL
);
CREATE INDEX tones_of_beam ON tones (beam_id);

-- No label is ever deleted. Of several for one source, the last counts.
CREATE TABLE labels (
  id INTEGER PRIMARY KEY,
  kind TEXT NOT NULL,
  start_mjd REAL NOT NULL, ra_deg REAL NOT NULL, dec_deg REAL NOT NULL,  -- Of the beam.
  value REAL NOT NULL,          -- The frequency in Hz, or the seconds from the start to a burst.
  dm REAL NOT NULL,
  label TEXT NOT NULL,
  added TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
