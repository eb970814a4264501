#include "stretto/backend/cached_source.hpp"

#include <algorithm>

#include "backend/raw_loader.hpp"

namespace stretto {

class CachedSource::Reader {
 public:
  Reader(const RawCache& cache, Index spectra, Index spectrum_bytes)
      : source_(cache.source()),
        worker_(cache.resources().backend.make_worker(1)),
        loader_(cache.resources(), *worker_, 1, source_, spectra * spectrum_bytes),
        scratch_(*worker_, spectra, spectrum_bytes),
        host_(worker_->allocate_pinned(spectra * spectrum_bytes)) {}

  void read(Range spectra, std::byte* packed) {
    const Index bytes = scratch_.view().columns();
    for (Index first = spectra.begin; first < spectra.end; first = held_.end) {
      if (!held_.contains(first)) {
        load_from(first);
      }
      const Index count = std::min(held_.end, spectra.end) - first;
      packed = std::copy_n(host_.get() + (first - held_.begin) * bytes, count * bytes, packed);
    }
  }

 private:
  void load_from(Index first) {
    const auto [run, is_recorded] = source_.run_from(first);
    require(is_recorded, "only recorded spectra can be read");
    const Range wanted = intersect(run, {first, first + scratch_.view().rows()});
    held_ = {};
    const DeviceRows<const std::byte> rows =
        loader_.view_recorded(wanted, scratch_.view().take_rows({0, wanted.size()}));
    download(*worker_, rows, HostRows<std::byte>(host_.get(), rows.rows(), rows.columns()));
    held_ = wanted;
  }

  const FilledSource& source_;
  std::unique_ptr<Worker> worker_;
  RawLoader loader_;
  DeviceBuffer<std::byte> scratch_;
  Allocation host_;
  Range held_;  // The spectra in host_.
};

CachedSource::CachedSource(const RawCache& cache, int threads) : cache_(cache) {
  // A loader of encoded spectra may take as much again.
  constexpr Index kMaxPieceBytes = 4 * kMebibyte;
  const Index bytes = std::min(kMaxPieceBytes, RawCache::kReadBackBytes / (2 * Index{threads}));
  piece_spectra_ = std::max<Index>(1, bytes / shape().layout.spectrum_bytes());
}

CachedSource::~CachedSource() = default;

void CachedSource::read(Range spectra, std::span<std::byte> packed) const {
  const Index bytes = shape().layout.spectrum_bytes();
  require(std::ssize(packed) == spectra.size() * bytes, "the buffer must fit the spectra");
  std::unique_lock lock(mutex_);
  std::unique_ptr<Reader>& reader = readers_[std::this_thread::get_id()];
  lock.unlock();
  if (!reader) {
    reader = std::make_unique<Reader>(cache_, piece_spectra_, bytes);
  }
  reader->read(spectra, packed.data());
}

}  // namespace stretto
