#include "library/beam/beam_interference.hpp"

#include <fmt/format.h>

#include <optional>
#include <utility>

#include "library/beam/identity.hpp"
#include "library/preparation/full_cleaning.hpp"
#include "stretto/formats/rfi/interference_file.hpp"
#include "stretto/formats/spectrum/birdie_list.hpp"
#include "stretto/spectrum/find_interference.hpp"

namespace stretto {
namespace {

constexpr Index kMaxFileBytes = 16 * kGibibyte;

Interference read_saved(const Path& path, std::uint64_t id) {
  return parse_interference(read_bytes(path, kMaxFileBytes), path, id);
}

}  // namespace

Interference ensure_interference(const Beam& beam, const SearchDirectory& directory,
                                 const Resources& resources, const WarningHandler& warn) {
  const Path path = directory.path() / "interference.bin";
  const std::uint64_t id = directory.id_with(cleaning_digest(beam.cleaning()));
  std::optional<Interference> found;
  if (is_present(path)) {
    try {
      found = read_saved(path, id);
    } catch (const InputError& error) {
      warn(fmt::format("{}; it is made again", error.what()));
      remove_file(path, FileKind::other_output);
    }
  }
  if (!found) {
    found = measure_interference(resources, beam.raw(), beam.cleaning(),
                                 beam.mask_recipe().has_value());
    OutputFile file(path, FileKind::other_output, OutputFile::KeepOpen{});
    file.write(format_interference(*found, id));
    if (!file.commit_unless_present()) {
      found = read_saved(path, id);
    }
  }
  write_bytes(directory.path() / "tones.zaplist", FileKind::other_output,
              format_zaplist(zap_bands(found->tones, beam.track())));
  return *std::move(found);
}

}  // namespace stretto
