#include "common/outputs/dedispersion_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "stretto/base/dispersion.hpp"
#include "stretto/formats/dedisp/dedispersed_files.hpp"

namespace stretto {
namespace {

constexpr Index kPrestoSubbandBlock = 1024;
constexpr Index kPrestoSeriesBlock = 65536;

template <class T>
void take_override(std::optional<T>& given, T& value) {
  value = std::exchange(given, std::nullopt).value_or(value);
}

template <class T>
void warn_if_set(T& given, const char* name, const WarningHandler& warn) {
  if (std::exchange(given, {})) {
    warn(fmt::format("-{} has no effect, since the input is not raw data", name));
  }
}

Observation overridden(Observation observation, RawOverrides overrides,
                       const WarningHandler& warn) {
  warn_if_set(overrides.invert_band, "invert", warn);
  warn_if_set(overrides.polarisation, "if", warn);
  warn_if_set(overrides.ignore_weights, "noweights", warn);
  warn_if_set(overrides.ignore_scales, "noscales", warn);
  warn_if_set(overrides.ignore_offsets, "nooffsets", warn);
  if (overrides.telescope) {
    observation.site.reset();
  }
  take_override(overrides.telescope, observation.telescope);
  take_override(overrides.ra_deg, observation.ra_deg);
  take_override(overrides.dec_deg, observation.dec_deg);
  take_override(overrides.start, observation.start);
  if (overrides.any()) {
    throw UsageError(
        "the input is not raw data, so of their options only --telescope, --ra, --dec and --tstart "
        "apply");
  }
  return observation;
}

}  // namespace

DedispersionInput::DedispersionInput(InputKind kind, const std::vector<Path>& paths,
                                     const RawOverrides& overrides, const WarningHandler& warn)
    : kind_(kind), path_(paths.front()) {
  if (kind == InputKind::raw) {
    path_ = raw_.emplace(paths, overrides, warn).path();
    inf_ = describe_raw(*raw_);
    presto_block_spectra_ = raw_->block_spectra();
    return;
  }
  if (kind == InputKind::subbands) {
    prepared_ = open_subband_data(paths, warn);
    presto_block_spectra_ = kPrestoSubbandBlock;
  } else if (paths.size() == 1) {
    prepared_ = open_series_data(path_, warn);
    presto_block_spectra_ = kPrestoSeriesBlock;
  } else {
    throw UsageError("a time series must be the only input");
  }
  inf_ = prepared_->inf();
  inf_.observation = overridden(inf_.observation, overrides, warn);
}

const RawSource& DedispersionInput::source() const {
  if (raw_) {
    return *raw_;
  }
  return *prepared_;
}

Index DedispersionInput::presto_work_spectra(double highest_dm) const {
  const RawShape& shape = source().shape();
  const double sweep_s = dispersion_delay_s(highest_dm, shape.freq_mhz.front()) -
                         dispersion_delay_s(highest_dm, shape.freq_mhz.back());
  const double sweep = std::min(sweep_s / shape.sample_time_s, static_cast<double>(shape.spectra));
  return (static_cast<Index>(sweep) / presto_block_spectra_ + 1) * presto_block_spectra_;
}

}  // namespace stretto
