// The members of a candidate that accelsearch's JSON and sift's have in common.
#pragma once

#include <optional>

#include "base/json_reader.hpp"
#include "base/json_writer.hpp"
#include "stretto/accel/accel_plan.hpp"
#include "stretto/search/fourier_candidate.hpp"
#include "stretto/timing/orbit.hpp"

namespace stretto {

/// Adds the member "orbit", if there is one.
inline void write_orbit(JsonWriter& json, const std::optional<Orbit>& orbit) {
  if (orbit) {
    json.key("orbit").open_object(JsonWriter::Layout::line);
    json.key("period_s").number(orbit->period_s);
    json.key("radius_s").number(orbit->radius_s);
    json.key("periastron_s").number(orbit->periastron_s);
    json.key("eccentricity").number(orbit->eccentricity);
    json.key("periastron_rad").number(orbit->periastron_rad);
    json.close();
  }
}

/// Throws InputError.
inline std::optional<Orbit> read_orbit(const JsonObject& candidate) {
  if (!candidate.has("orbit")) {
    return std::nullopt;
  }
  const JsonObject json = candidate.object("orbit");
  const Orbit orbit{json.positive("period_s"), json.finite("radius_s"), json.finite("periastron_s"),
                    json.finite("eccentricity"), json.finite("periastron_rad")};
  if (!orbit.is_possible()) {
    candidate.reject("orbit", "an orbit that a pulsar can have");
  }
  return orbit;
}

/// Leaves the sigma and the power, which mean different things in the two. Throws InputError.
inline FourierCandidate read_fourier_candidate(const JsonObject& json) {
  FourierCandidate candidate;
  candidate.r = json.positive("r");
  candidate.z = json.finite("z");
  candidate.w = json.finite("w");
  candidate.harmonics = static_cast<int>(json.integer("harmonics", {1, kMaxHarmonics + 1}));
  candidate.coherent_power = json.finite("coherent_power");
  candidate.orbit = read_orbit(json);
  return candidate;
}

}  // namespace stretto
