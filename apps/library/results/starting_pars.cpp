#include "library/results/starting_pars.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "library/beam/search_directory.hpp"
#include "stretto/beam/starting_ephemeris.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/timing/ephemeris_file.hpp"

namespace stretto {
namespace {

constexpr const char* kParFolder = "par";
constexpr std::size_t kMaxPars = 1000;

/// An ephemeris is barycentric even if the search was not, provided that the site is known.
std::optional<BarycentricTrack> track_after_search(const BeamContext& context) {
  const RawData& raw = context.beam.raw();
  if (context.beam.observation().barycentric) {
    return std::nullopt;
  }
  const WarningHandler ignore = [](const std::string&) {};
  try {
    return plan_barycentring({false, context.config.barycentre.sites_file}, raw.path(),
                             raw.observation(), raw.shape().duration_s(), context.config.overrides,
                             {ignore, ignore, context.messages.fail});
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

void write_starting_pars(const BeamContext& context, CandidateList& list) {
  if (list.ranking.empty()) {
    return;
  }
  const Beam& beam = context.beam;
  const Observation observation = beam.observation();
  const std::optional<BarycentricTrack> track = track_after_search(context);
  const SeriesClock clock{beam.track() ? 0.0 : beam.raw().shape().freq_mhz.back(),
                          track ? &*track : nullptr};
  const bool is_topocentric = !observation.barycentric && !track;
  std::string comment = "A starting point from one observation. The position is the beam's.";
  if (is_topocentric) {
    comment += "\nThe site or the position is unknown, so only prepfold can use these values.";
  }
  make_folder(context.config.directory / kParFolder);
  for (const Index index : std::span(list.ranking).first(std::min(kMaxPars, list.ranking.size()))) {
    Candidate& candidate = list.all[index];
    const AccelName name(candidate.id.file);
    candidate.par =
        fmt::format("{}/{}_{}.par", kParFolder, name.root, name.fold_name(candidate.id.number));
    Ephemeris ephemeris =
        starting_ephemeris(candidate, {observation.ra_deg, observation.dec_deg}, clock);
    ephemeris.is_topocentric = is_topocentric;
    write_bytes(context.config.directory / candidate.par, FileKind::other_output,
                format_par(ephemeris, comment));
  }
}

}  // namespace stretto
