#include "realfft/on_disk.hpp"

#include <optional>

#include "stretto/cpu/disk_fft.hpp"

namespace stretto {

void transform_on_disk(const SeriesFiles& files, Index item, const DiskSettings& settings,
                       OutputWriter& writer) try {
  const SeriesShape shape = files.shape(item);
  const cpu::DiskFft fft(shape.values, settings.memory_bytes, settings.threads);
  const InputFile input = files.open(item);
  const OutputFile& output = writer.output(item);
  output.reserve(shape.values * kBytes<float>);

  std::optional<OutputFile> own_scratch;  // Never committed, so it never gets its name.
  if (!settings.scratch_folder.empty()) {
    own_scratch.emplace(settings.scratch_folder / "(scratch file)", FileKind::other_output,
                        OutputFile::KeepOpen{});
    own_scratch->reserve(shape.values * kBytes<float>);
  }
  const OutputFile& scratch = own_scratch ? *own_scratch : output;

  cpu::DiskFftStores stores;
  stores.read_input = [&](Index first, std::span<float> values) {
    files.read(item, input, first, values);
  };
  stores.write_scratch = [&](Index first, std::span<const float> values) {
    scratch.write(first * kBytes<float>, std::as_bytes(values));
  };
  stores.read_scratch = [&](Index first, std::span<float> values) {
    scratch.read(first * kBytes<float>, std::as_writable_bytes(values));
  };
  stores.write_output = [&](Index first, std::span<const float> values) {
    writer.write(item, first, values);
  };
  fft.run(shape.domain, stores);
  writer.finish(item);
} catch (const Error&) {
  writer.give_up(item, std::current_exception());
}

}  // namespace stretto
