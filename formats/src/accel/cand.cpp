#include "stretto/formats/accel/cand.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>

#include "base/binary_record.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/base/error.hpp"

namespace stretto {
namespace {

struct Record {
  double r;
  float r_error;
  std::uint32_t padding_after_r;
  double z;
  float z_error;
  std::uint32_t padding_after_z;
  double w;
  float w_error;
  float power;
  float power_error;
  float significance;
  float raw_power;
  float phase_rad;
  float phase_error_rad;
  float centroid;
  float centroid_error;
  float purity;
  float purity_error;
  float local_power;
};
static_assert(sizeof(Record) == 88);

/// What is too large for a float becomes infinite.
float narrow(double value) {
  return std::abs(value) > std::numeric_limits<float>::max()
             ? std::numeric_limits<float>::infinity()
             : static_cast<float>(value);
}

/// PRESTO's approximation to the sigma of one power.
double significance(double power) {
  return power > 0.0 ? std::sqrt(2.0 * power - std::log(std::numbers::pi * power)) : 0.0;
}

Record to_record(const FourierCandidate& candidate) {
  require(!candidate.fits.empty(), "a .cand holds refined candidates");
  const HarmonicFit& fit = candidate.fits.front();
  return {.r = candidate.r,
          .r_error = narrow(candidate.r_error()),
          .padding_after_r = 0,
          .z = candidate.z,
          .z_error = narrow(candidate.z_error()),
          .padding_after_z = 0,
          .w = candidate.w,
          .w_error = narrow(candidate.w_error()),
          .power = narrow(fit.power),
          .power_error = narrow(fit.power_error()),
          .significance = narrow(significance(fit.power)),
          .raw_power = narrow(fit.raw_power),
          .phase_rad = narrow(fit.phase_rad),
          .phase_error_rad = narrow(fit.phase_error_rad()),
          .centroid = narrow(fit.centroid),
          .centroid_error = narrow(fit.centroid_error()),
          .purity = narrow(fit.purity),
          .purity_error = narrow(fit.purity_error()),
          .local_power = narrow(fit.local_power)};
}

bool is_plausible(const Record& record) {
  return std::isfinite(record.r) && record.r >= 0.0 && std::isfinite(record.z) &&
         std::isfinite(record.w) && record.r_error >= 0.5F / kMaxHarmonics &&
         record.r_error <= 0.5F;
}

FourierCandidate from_record(const Record& record) {
  constexpr double kNotStored = std::numeric_limits<double>::quiet_NaN();
  return {.r = record.r,
          .z = record.z,
          .w = record.w,
          .harmonics = static_cast<int>(std::lround(0.5 / record.r_error)),
          .power = kNotStored,
          .sigma = kNotStored,
          .coherent_power = kNotStored,
          .fits = {{.r = record.r,
                    .z = record.z,
                    .w = record.w,
                    .raw_power = record.raw_power,
                    .local_power = record.local_power,
                    .power = record.power,
                    .phase_rad = record.phase_rad,
                    .centroid = record.centroid,
                    .purity = record.purity}}};
}

}  // namespace

std::string format_cand(std::span<const FourierCandidate> candidates) {
  RecordWriter writer(std::ssize(candidates) * kBytes<Record>);
  for (const FourierCandidate& candidate : candidates) {
    writer.put<Record>(to_record(candidate));
  }
  return writer.finish();
}

std::vector<FourierCandidate> parse_cand(std::string_view bytes, const Path& origin) {
  if (bytes.size() % sizeof(Record) != 0) {
    throw InputError(origin, fmt::format("has {} bytes, which is not a whole number of {}-byte "
                                         "candidates",
                                         bytes.size(), sizeof(Record)));
  }
  std::vector<FourierCandidate> candidates;
  const Index count = std::ssize(bytes) / kBytes<Record>;
  for (const Record& record : RecordReader(bytes, origin).take<Record>(count, "a candidate")) {
    if (!is_plausible(record)) {
      throw InputError(origin, fmt::format("record {} is not a candidate of an acceleration search",
                                           candidates.size() + 1));
    }
    candidates.push_back(from_record(record));
  }
  return candidates;
}

std::vector<FourierCandidate> read_cand(const Path& path) {
  return parse_cand(read_bytes(path, 128 * kMebibyte), path);
}

}  // namespace stretto
