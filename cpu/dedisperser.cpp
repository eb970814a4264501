#include <algorithm>

#include "factories.hpp"
#include "parallel.hpp"
#include "stretto/delay_patterns.hpp"

namespace stretto::cpu {
namespace {

template <class Sum>
class CpuDedisperser final : public Dedisperser {
 public:
  CpuDedisperser(const Context& context, const DedispersionPlan& plan,
                 const DelayPatterns& patterns, Index chunk_samples)
      : threads_(context.threads),
        plan_(plan),
        patterns_(patterns),
        capacity_(chunk_samples + patterns.sweep),
        history_(context.ledger, plan.layout().channels * capacity_) {}

  void load(Index first_sample, DeviceRows<const std::byte> spectra) override {
    const int channels = plan_.layout().channels;
    const Index count = spectra.rows() / plan_.downsample();
    const Index kept =
        std::clamp<Index>(capacity_ - count, 0, first_sample == held_.end ? held_.size() : 0);
    for (int channel = 0; channel < channels; ++channel) {
      Sum* row = &history_[channel * capacity_];
      std::copy(row + held_.size() - kept, row + held_.size(), row);
    }
    const Range fresh{std::max<Index>(0, count - capacity_), count};
    held_ = {first_sample + fresh.begin - kept, first_sample + count};
    parallel_pieces(threads_, fresh, 64, [&](Range piece, int) {
      std::vector<float> values(channels);
      std::vector<double> sums(channels);  // A float would round a long run of 16-bit samples.
      for (Index t = piece.begin; t < piece.end; ++t) {
        for (int i = 0; i < plan_.downsample(); ++i) {
          unpack_spectrum(
              plan_.layout(),
              std::span(spectra.row_data(t * plan_.downsample() + i), spectra.columns()), values);
          for (int channel = 0; channel < channels; ++channel) {
            sums[channel] = (i == 0 ? 0.0 : sums[channel]) + values[channel];
            history_[channel * capacity_ + first_sample + t - held_.begin] =
                static_cast<Sum>(sums[channel]);
          }
        }
      }
    });
  }

  void run(Index first_sample, DeviceRows<float> series) override {
    const Index count = series.columns();
    require(held_.begin <= first_sample && first_sample + count + patterns_.sweep <= held_.end,
            "the samples must have been loaded");
    const int size = patterns_.group_channels;
    parallel_for(threads_, series.rows(), [&](Index row, int) {
      std::vector<Sum> total(count);
      std::vector<Sum> partial(count);
      for (int group = 0; group < patterns_.groups; ++group) {
        const auto [pattern, shift] = patterns_.use(group, row);
        std::ranges::fill(partial, 0);
        for (int j = 0; j < std::min(size, plan_.layout().channels - group * size); ++j) {
          const Sum* x = &history_[(group * size + j) * capacity_ + first_sample - held_.begin +
                                   shift + patterns_.offsets[pattern * size + j]];
          std::transform(partial.begin(), partial.end(), x, partial.begin(), std::plus{});
        }
        std::ranges::transform(total, partial, total.begin(), std::plus{});
      }
      std::ranges::transform(total, series.row_data(row), [&](Sum sum) {
        return static_cast<float>(sum) / static_cast<float>(plan_.downsample());
      });
    });
  }

 private:
  int threads_;
  const DedispersionPlan& plan_;
  const DelayPatterns& patterns_;
  Index capacity_;
  Array<Sum> history_;
  Range held_;
};

}  // namespace

std::unique_ptr<Dedisperser> make_dedisperser(const Context& context, const DedispersionPlan& plan,
                                              const DelayPatterns& patterns, Index chunk_samples) {
  if (plan.sum_type() == SumType::real) {
    return std::make_unique<CpuDedisperser<float>>(context, plan, patterns, chunk_samples);
  }
  return std::make_unique<CpuDedisperser<Index>>(context, plan, patterns, chunk_samples);
}

Index dedisperser_bytes(const DedispersionPlan& plan, const DelayPatterns& patterns,
                        Index chunk_samples, int /*threads*/) {
  return Array<Index>::bytes(plan.layout().channels * (chunk_samples + patterns.sweep));
}

}  // namespace stretto::cpu
