// A binary pulsar's frequency wanders, so searches of segments or of orbits find it at many
// frequencies. This tells those from another pulsar at the same DM.
#pragma once

#include <span>
#include <vector>

#include "stretto/search/candidate.hpp"

namespace stretto {

class DopplerTrack {
 public:
  explicit DopplerTrack(const Candidate& source) : seen_{&source} {}

  /// Whether another candidate's line at this frequency can be a harmonic of the source, at another
  /// point of its orbit. It is false if both come from plain searches of the same stretch.
  bool passes_through(const Candidate& other, double line_hz) const;

  /// Takes a candidate that belongs to the source, if it tells the source's frequency at its time.
  void add(const Candidate& member);

 private:
  double start_s(const Candidate& candidate) const;
  double freq_hz_at(const Candidate& candidate, double time_s) const;
  bool contradicts(const Candidate& other, double scale) const;
  bool crosses(const Candidate& other, double scale) const;

  std::vector<const Candidate*> seen_;  // The source comes first.
};

/// The best clear detection of a source in each segment, from all the candidates that belong to it.
std::vector<Sighting> sightings_of(const Candidate& source,
                                   std::span<const Candidate* const> members);

}  // namespace stretto
