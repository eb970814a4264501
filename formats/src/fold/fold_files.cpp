#include "stretto/formats/fold/fold_files.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <numbers>

#include "base/binary_record.hpp"
#include "stretto/base/dispersion.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr Index kStatistics = 7;
constexpr int kEpochDecimals = 12;
constexpr Index kPositionBytes = 16;
constexpr Index kNameBytes = 8192;  // Ample room for the header's four names.
/// The header: 12 integers, 4 name lengths, RA and Dec, 9 doubles, 3 spins and the orbit.
constexpr Index kHeaderBytes =
    (12 + 4) * kBytes<std::int32_t> + 2 * kPositionBytes + (9 + 3 * 4 + 7) * kBytes<double>;

std::string telescope_of(const FoldRecord& record) {
  const std::string& name = record.inf.observation.telescope;
  return name.empty() ? "Unknown" : name;
}

// ---- .pfd

/// How many of the raw data's channels are in a channel that was folded. Files of sub-bands have
/// several.
int raw_channels_each(const FoldRecord& record) {
  const auto* radio = std::get_if<RadioBand>(&record.inf.band);
  const int folded = record.geometry.channels();
  return radio != nullptr && folded > 1 ? std::max(1, radio->channels / folded) : 1;
}

Mjd periastron_of(const FoldRecord& record) {
  const Orbit& orbit = record.orbit.value();
  return record.preferred_frame().epoch.plus_seconds(orbit.periastron_s - orbit.delay_s(0.0));
}

/// The band that the sub-bands would cover if all were full.
RadioBand described_band(const FoldRecord& record) {
  const auto* radio = std::get_if<RadioBand>(&record.inf.band);
  RadioBand band = radio != nullptr ? *radio : RadioBand{};
  const int each = raw_channels_each(record);
  band.channels = record.geometry.subbands * record.geometry.subband_channels * each;
  band.low_channel_mhz -=
      (band.channels - record.geometry.channels() * each) * band.channel_width_mhz;
  return band;
}

void put_spin(RecordWriter& out, float flag, double value, double first, double second) {
  out.put<float>(flag, 0.0F);
  out.put<double>(value, first, second);
}

/// PRESTO's readers turn a p-dot of the grid back into an f-dot with the frequency that was folded.
double grid_pdot(const FoldGrid& grid, const Spin& spin) {
  return Spin{grid.centre.freq_hz, spin.fdot_hz_s}.period().pdot;
}

/// Writes the best spin in one frame. `grid` is null unless the search grid is in that frame.
void put_best(RecordWriter& out, const std::optional<FramedSpin>& frame, const FoldGrid* grid) {
  const SpinPeriod best = frame ? frame->spin.period() : SpinPeriod{};
  put_spin(out, 0.0F, best.period_s, grid != nullptr ? grid_pdot(*grid, frame->spin) : best.pdot,
           best.pddot_s);
}

void put_header(RecordWriter& out, const FoldRecord& record) {
  const FoldGridSettings& settings = record.grid.settings;
  const RadioBand band = described_band(record);
  out.put<std::int32_t>(record.grid.dms.size(), record.grid.side(), record.grid.side(),
                        record.fold.subbands, record.fold.subints, record.fold.spec.bins,
                        band.channels, settings.period_step, settings.pdot_step, settings.dm_step,
                        settings.dm_reach, settings.period_reach);
  for (const std::string& name :
       {record.input_name, record.candidate, telescope_of(record), record.pfd_name + ".ps/CPS"}) {
    out.put<std::int32_t>(name.size());
    out.put_bytes(name);
  }
  const Observation& observation = record.inf.observation;
  for (std::string position :
       {format_right_ascension(observation.ra_deg), format_declination(observation.dec_deg)}) {
    position.resize(kPositionBytes, '\0');
    out.put_bytes(position);
  }
  const auto fraction = [&](Index sample) {
    return static_cast<double>(sample) / static_cast<double>(record.inf.samples);
  };
  const auto days = [](const auto& frame) { return frame ? frame->epoch.days() : 0.0; };
  out.put<double>(record.geometry.sample_time_s, fraction(record.geometry.spectra.begin),
                  fraction(record.geometry.spectra.end), days(record.topocentric),
                  days(record.barycentric), record.velocity, band.low_channel_mhz,
                  band.channel_width_mhz, record.search.dm);
  put_best(out, record.topocentric, record.topocentric ? &record.grid : nullptr);
  put_best(out, record.barycentric, record.topocentric ? nullptr : &record.grid);
  const Spin& folded = record.fold.spec.spin;
  put_spin(out, record.topocentric ? 0.0F : 1.0F, folded.freq_hz, folded.fdot_hz_s,
           folded.fddot_hz_s2);
  const Orbit orbit = record.orbit.value_or(Orbit{});
  out.put<double>(orbit.period_s, orbit.eccentricity, orbit.radius_s,
                  orbit.periastron_rad * 180.0 / std::numbers::pi,
                  record.orbit ? periastron_of(record).days() : 0.0, 0.0, 0.0);
}

void put_grid(RecordWriter& out, const FoldGrid& grid) {
  out.put_all<double>(grid.dms);
  for (int step = -grid.reach; step <= grid.reach; ++step) {
    out.put<double>(1.0 / grid.spin_of({.freq = step}).freq_hz);
  }
  for (int step = -grid.reach; step <= grid.reach; ++step) {
    out.put<double>(grid_pdot(grid, grid.spin_of({.fdot = step})));
  }
}

/// Readers align the sub-bands by the delays at the header's frequencies. Where the true
/// frequencies differ, as in a band with gaps, a profile is rotated by the difference in delay at
/// the best DM, so that the pulse still lines up for those readers.
void put_profiles(RecordWriter& out, const FoldRecord& record) {
  const FoldGeometry& geometry = record.geometry;
  const FoldCube& fold = record.fold;
  const RadioBand band = described_band(record);
  const auto delay_s = [&](double freq_mhz) {
    return dispersion_delay_s(record.search.dm, freq_mhz * (1.0 + record.velocity));
  };
  const Index bins = fold.spec.bins;
  std::vector<Index> first_bins(fold.subbands);
  // The header always gives the highest sub-band its true frequency.
  for (int subband = 0; subband < fold.subbands - 1; ++subband) {
    const int top = (subband + 1) * geometry.subband_channels * raw_channels_each(record) - 1;
    const double excess_s = delay_s(geometry.freq_mhz[geometry.channels_of(subband).end - 1]) -
                            delay_s(band.low_channel_mhz + top * band.channel_width_mhz);
    const double turns = excess_s * fold.spec.spin.freq_hz;
    first_bins[subband] = std::llround((turns - std::floor(turns)) * fold.spec.bins) % bins;
  }
  for (Index index = 0; index < std::ssize(fold.moments); ++index) {
    const Index first_bin = first_bins[index % fold.subbands];
    out.put_bytes(fold.profile(index).subspan(first_bin));
    out.put_bytes(fold.profile(index).first(first_bin));
  }
}

void put_statistics(RecordWriter& out, const FoldCube& fold) {
  for (Index index = 0; index < std::ssize(fold.moments); ++index) {
    const FoldMoments& moments = fold.moments[index];
    const double mean = fold.bin_mean(index);
    const double variance = fold.bin_variance(index);
    double squares = 0.0;
    for (const double value : fold.profile(index)) {
      squares += (value - mean) * (value - mean);
    }
    out.put<double>(moments.samples, moments.mean, moments.variance, fold.spec.bins, mean, variance,
                    variance > 0.0 ? squares / (variance * (fold.spec.bins - 1)) : 0.0);
  }
}

// ---- .bestprof

std::string line(std::string_view key, std::string_view value) {
  return fmt::format("# {:<17}=  {}\n", key, value);
}

std::string period_lines(const FoldRecord& record, const std::optional<FramedSpin>& frame,
                         std::string_view name) {
  const SpinPeriod best = frame ? frame->spin.period() : SpinPeriod{};
  const SpinPeriod errors =
      frame ? period_errors(frame->spin, record.summary, record.geometry.duration_s())
            : SpinPeriod{};
  const auto measured = [&](double value, double error) {
    return frame ? fmt::format("{:<17.15g} +/- {:.3g}", value, error) : "N/A";
  };
  return line(fmt::format("P_{} (ms)", name),
              measured(1e3 * best.period_s, 1e3 * errors.period_s)) +
         line(fmt::format("P'_{} (s/s)", name), measured(best.pdot, errors.pdot)) +
         line(fmt::format("P''_{} (s/s^2)", name), measured(best.pddot_s, errors.pddot_s));
}

}  // namespace

std::string format_pfd(const FoldRecord& record) {
  const FoldCube& fold = record.fold;
  RecordWriter out(pfd_bytes(fold.subints, fold.subbands, fold.spec.bins, record.grid) +
                   kNameBytes);
  put_header(out, record);
  put_grid(out, record.grid);
  put_profiles(out, record);
  put_statistics(out, fold);
  return out.finish();
}

Index pfd_bytes(int subints, int subbands, int bins, const FoldGrid& grid) {
  return kHeaderBytes + kBytes<double> * (std::ssize(grid.dms) + 2 * Index{grid.side()} +
                                          Index{subints} * subbands * (bins + kStatistics));
}

std::string format_bestprof(const FoldRecord& record) {
  const FoldSummary& summary = record.summary;
  const auto precise = [](double value) { return fmt::format("{:<17.15g}", value); };
  std::string text =
      line("Input file", printable(record.input_name)) +
      line("Candidate", printable(record.candidate)) +
      line("Telescope", printable(telescope_of(record))) +
      line("Epoch_topo",
           record.topocentric ? format_mjd(record.topocentric->epoch, kEpochDecimals) : "N/A") +
      (record.barycentric
           ? line("Epoch_bary (MJD)", format_mjd(record.barycentric->epoch, kEpochDecimals))
           : line("Epoch_bary", "N/A")) +
      line("T_sample", fmt::format("{:.6g}", record.geometry.sample_time_s)) +
      line("Data Folded", std::to_string(record.geometry.spectra.size())) +
      line("Data Avg", precise(summary.data_mean)) +
      line("Data StdDev", precise(std::sqrt(summary.data_variance))) +
      line("Profile Bins", std::to_string(record.fold.spec.bins)) +
      line("Profile Avg", precise(summary.bin_mean)) +
      line("Profile StdDev", precise(std::sqrt(summary.bin_variance))) +
      line("Reduced chi-sqr", fmt::format("{:.3f}", summary.reduced_chi)) +
      fmt::format("# Prob(Noise)      <  {:.3g}   (~{:.1f} sigma)\n", std::exp(summary.log_chance),
                  summary.sigma);
  if (record.fold.subbands > 1) {
    text += line("Best DM", fmt::format("{:.3f}", record.search.dm));
  }
  text += period_lines(record, record.topocentric, "topo");
  text += period_lines(record, record.barycentric, "bary");
  const Orbit orbit = record.orbit.value_or(Orbit{});
  for (const auto& [key, value] : {std::pair{"P_orb (s)", orbit.period_s},
                                   {"asin(i)/c (s)", orbit.radius_s},
                                   {"eccentricity", orbit.eccentricity},
                                   {"w (rad)", orbit.periastron_rad}}) {
    text += line(key, record.orbit ? precise(value) : "N/A");
  }
  text += line("T_peri", record.orbit ? format_mjd(periastron_of(record), kEpochDecimals) : "N/A");
  text += std::string(54, '#') + '\n';
  for (std::size_t bin = 0; bin < summary.profile.size(); ++bin) {
    text += fmt::format("{:4}  {:.7g}\n", bin, summary.profile[bin] + summary.bin_mean);
  }
  return text;
}

}  // namespace stretto
