#include <algorithm>

#include "conformance/accel/search_example.hpp"
#include "conformance/comparison.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "reference/accel/response.hpp"
#include "stretto/accel/peak_finder.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

struct CorrelationSpec {
  int zmax = 0;
  Index bins = 0;
  double signal = 30.0;  ///< The signal's amplitude relative to the noise.
  Index sampling = 1;    ///< One power in this many is compared. All must be written.
};

class CorrelationExample {
 public:
  explicit CorrelationExample(const CorrelationSpec& spec)
      : spec_(spec), spectrum_(Random(spec.bins).noise_spectrum(spec.bins)) {
    reference::add_signal(spectrum_, 0.6 * static_cast<double>(spec.bins), 0.7 * spec.zmax,
                          spec.signal);
    values_ = round_to_single(spectrum_);
  }

  /// [parity][z_index + max_z_index][bin]
  std::vector<float> run(Backend& on, int threads, bool awkward) const {
    const auto bank = shared_bank(spec_.zmax / 2);
    const auto worker = on.make_worker(threads);
    const GuardedRows<Complex> spectrum(*worker, 1, values_, {awkward ? 17 : 0, 0});
    const auto correlator = worker->make<Correlator>({*bank, spec_.bins});
    std::vector<float> result;
    for (const int parity : {0, 1}) {
      const GuardedRows<float> powers(*worker, spec_.zmax + 1, spec_.bins,
                                      awkward ? Placement{33, 5} : Placement{});
      correlator->run(spectrum.view(), parity, powers.view());
      const std::vector<float> plane = powers.get();
      result.insert(result.end(), plane.begin(), plane.end());
    }
    check_identical("the spectrum, before and after", spectrum.get(), values_, spec_.bins);
    return result;
  }

  /// `expected(i, half_bin, z_index)` is the power that got[i] should be.
  template <class Expected>
  void compare(const std::vector<float>& got, const Expected& expected) const {
    const double error = amplitude_tolerance(spectrum_);
    const Index rows = spec_.zmax + 1;
    for (const int parity : {0, 1}) {
      Comparison comparison(fmt::format("powers of parity {}", parity), "z_index", "bin");
      for (Index point = 0; point < rows * spec_.bins; ++point) {
        const Index i = parity * rows * spec_.bins + point;
        if (point % spec_.sampling == 0 || !(got[i] >= 0.0F)) {
          const auto z_index = static_cast<int>(point / spec_.bins - spec_.zmax / 2);
          const Index bin = point % spec_.bins;
          const double power = expected(i, 2 * bin + parity, z_index);
          comparison.add(z_index, bin, got[i], power, power_tolerance(power, 1, error));
        }
      }
      comparison.check();
    }
  }

  void check(const std::vector<float>& got) const {
    compare(got, [&](Index /*i*/, Index half_bin, int z_index) {
      return std::norm(reference::amplitude(spectrum_, half_bin, 2 * z_index));
    });
  }

 private:
  CorrelationSpec spec_;
  reference::Spectrum spectrum_;
  std::vector<Complex> values_;
};

void for_each_example(const std::vector<CorrelationSpec>& specs,
                      const std::function<void(const CorrelationExample&)>& body) {
  if (backend_or_skip()) {
    for (const CorrelationSpec& spec : specs) {
      example(fmt::format("zmax {}, {} bins, signal {:g}", spec.zmax, spec.bins, spec.signal),
              [&] { body(CorrelationExample(spec)); });
    }
  }
}

void check_example(const CorrelationExample& subject) {
  subject.check(subject.run(backend(), 2, true));
}

TEST_SUITE_BEGIN("sanitize");

TEST_CASE("correlation: templates from the narrowest to the widest") {
  for_each_example({{0, 1},
                    {0, 5003},
                    {2, 31},
                    {20, 2500},
                    {50, 2001, 30.0, 3},
                    {100, 1001, 30.0, 7},
                    {200, 2003, 30.0, 7},
                    {600, 301, 30.0, 7},
                    {1200, 151, 30.0, 11}},
                   check_example);
}

TEST_CASE("correlation: every tuning") {
  for_each_example({{10, 9001, 30.0, 13}, {200, 601, 30.0, 101}}, [](const auto& subject) {
    for_each_tuning({"accel", "plane-cufft"},
                    [&](Backend& tuned) { subject.check(subject.run(tuned, 1, false)); });
  });
}

TEST_SUITE_END();

TEST_CASE("correlation: many segments, and a very bright signal") {
  for_each_example({{0, 200003},
                    {4, 4096},
                    {30, 3000, 1e5},
                    {200, 9001, 30.0, 13},
                    {400, 5001, 30.0, 53},
                    {1200, 7001, 30.0, 211}},
                   check_example);
}

TEST_CASE("correlation: identical for any threads and alignment, and alike on any backend") {
  for_each_example({{0, 30011}, {60, 5003}}, [](const auto& subject) {
    const std::vector<float> powers = subject.run(backend(), 1, false);
    check_identical("powers on 3 threads, misaligned, and on one", subject.run(backend(), 3, true),
                    powers, std::ssize(powers) / 2);
    for_each_other_backend([&](Backend& other) {
      const std::vector<float> theirs = subject.run(other, 2, false);
      subject.compare(powers,
                      [&](Index i, Index /*half_bin*/, int /*z_index*/) { return theirs[i]; });
    });
  });
}

}  // namespace
}  // namespace stretto::test
