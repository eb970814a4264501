#include <algorithm>
#include <array>

#include "conformance/comparison.hpp"
#include "conformance/dedisp/dedispersion_example.hpp"
#include "conformance/guarded_rows.hpp"
#include "conformance/harness.hpp"
#include "stretto/dedisp/dedisperser.hpp"
#include "stretto/dedisp/delay_patterns.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

using Spec = DedispersionSpec;
using enum SampleType;

constexpr std::array kTypes = {u1, u2, u4, u8, i8, u16, i16, f32};

void for_each_example(const std::vector<Spec>& specs,
                      const std::function<void(const DedispersionExample&)>& body) {
  if (backend_or_skip()) {
    for (const Spec& spec : specs) {
      example(spec.describe(), [&] { body(DedispersionExample(spec)); });
    }
  }
}

void check_examples(const std::vector<Spec>& specs) {
  for_each_example(specs, [](const auto& subject) { subject.check_backend(backend()); });
}

/// The smallest number of channels, at least `least`, that fills whole bytes.
int whole_bytes(SampleType type, Index least) {
  return static_cast<int>(round_up(least, std::max(1, 8 / sample_bits(type))));
}

/// One example of each SumType, with a gap and with padding.
std::vector<Spec> one_of_each_sum(Index spectra, Index trials) {
  std::vector<Spec> specs;
  for (const auto& [type, sum_type] :
       {std::pair{u8, SumType::packed}, {i16, SumType::integer}, {f32, SumType::real}}) {
    specs.push_back({.layout = {43, type, true},
                     .spectra = spectra,
                     .trials = trials,
                     .last_sweep = 170.0,
                     .output_samples = spectra + 77,
                     .gaps = {{spectra / 3, spectra / 3 + 41}},
                     .sum_type = sum_type});
  }
  return specs;
}

/// Returns the given examples, and a barycentred copy of each.
std::vector<Spec> with_and_without_drift(std::vector<Spec> specs) {
  for (Spec spec : std::vector(specs)) {
    spec.drift_samples = spec.sum_type == SumType::integer ? -6.3 : 6.3;
    specs.push_back(spec);
  }
  return specs;
}

Spec random_spec(std::uint64_t seed) {
  Random random(seed);
  Spec spec{.seed = seed};
  const SampleType type = kTypes.at(seed % kTypes.size());
  spec.layout = {whole_bytes(type, random.integer(2, 150)), type, random.coin(), random.coin()};
  spec.downsample = static_cast<int>(random.coin() ? 1 : random.integer(2, 9));
  const Index samples = random.integer(300, 5000 / spec.downsample);
  spec.spectra = samples * spec.downsample + random.integer(0, spec.downsample - 1);
  spec.trials = random.integer(1, 70);
  spec.first_sweep = random.coin() ? 0.0 : random.uniform(0.0, 100.0);
  spec.last_sweep = spec.first_sweep + std::pow(190.0, random.uniform());
  spec.group_channels = random.coin() ? 0 : 1 << random.integer(0, 6);
  spec.output_samples = random.coin() ? 0 : random.integer(samples / 2, 2 * samples);
  spec.shuffle_dms = random.integer(0, 3) == 0;
  for (Index at = random.integer(1, spec.spectra); random.coin() && at + 201 < spec.spectra;) {
    spec.gaps.push_back({at, at + random.integer(1, 200)});
    at = spec.gaps.back().end + random.integer(1, 400);
  }
  return spec;
}

/// Feeds the stage from `first_sample` on, in chunks of varying size up to `chunk_samples`.
void check_stage(const DedispersionExample& subject, Worker& worker, Dedisperser& dedisperser,
                 const DelayPatterns& patterns, Index chunk_samples, Range samples) {
  const Index rows_per_sample = subject.plan().downsample();
  const Index width = subject.plan().layout().spectrum_bytes();
  const auto bytes = subject.source().bytes();
  const GuardedRows<std::byte> raw(worker, std::ssize(bytes) / width,
                                   std::vector(bytes.begin(), bytes.end()));
  const GuardedRows<float> series(worker, patterns.trials.size(), samples.size(), {7, 3});
  Random random(chunk_samples);
  Index loaded = samples.begin;
  for (Index done = samples.begin; done < samples.end;) {
    const Index size = random.coin() ? chunk_samples : random.integer(1, chunk_samples);
    const Index end = std::min(done + size, samples.end);
    while (loaded < end + patterns.sweep) {
      const Index next = std::min(loaded + chunk_samples, end + patterns.sweep);
      dedisperser.load(loaded,
                       raw.view().take_rows({loaded * rows_per_sample, next * rows_per_sample}));
      loaded = next;
    }
    dedisperser.run(done, series.view().take_columns({done - samples.begin, end - samples.begin}));
    done = end;
  }
  subject.check(fmt::format("the stage alone, in chunks of up to {}", chunk_samples), series.get(),
                patterns.trials, samples);
}

void check_stage_in_chunks(const DedispersionExample& subject, Index chunk_samples) {
  const DedispersionPlan& plan = subject.plan();
  const DelayPatterns patterns =
      find_delay_patterns(plan, {1, plan.trials()}, plan.group_channels(), 1);
  const auto worker = backend().make_worker(2);
  const MemoryMeter meter(backend());
  const auto dedisperser = worker->make<Dedisperser>({plan, patterns, chunk_samples});
  meter.check_within(backend().footprint<Dedisperser>({plan, patterns, chunk_samples}, 2).least);
  const Index end = std::min(plan.data_samples() - patterns.sweep, 40 + 12 * chunk_samples);
  check_stage(subject, *worker, *dedisperser, patterns, chunk_samples, {37, end});
  INFO("after starting afresh");
  check_stage(subject, *worker, *dedisperser, patterns, chunk_samples, {2, end / 2});
}

TEST_SUITE_BEGIN("sanitize");

TEST_CASE("dedispersion: every sample type, band order and bit order") {
  std::vector<Spec> specs;
  for (const SampleType type : kTypes) {
    for (int order = 0; order < (sample_bits(type) < 8 ? 4 : 2); ++order) {
      // Try rows with an odd number of bytes, and rows that are aligned for vector loads.
      for (const Index channels : {37, 128}) {
        specs.push_back({.layout = {whole_bytes(type, channels), type, order % 2 == 1, order >= 2},
                         .spectra = 700,
                         .trials = 5,
                         .last_sweep = 50.0,
                         .downsample = channels == 37 && order % 2 == 0 ? 3 : 1});
      }
    }
  }
  check_examples(specs);
}

TEST_CASE("dedispersion: every size of group, for each kind of sum") {
  std::vector<Spec> specs;
  for (const int group_channels : {1, 2, 4, 6, 8, 12, 16, 32, 64}) {
    for (const SampleType type : {u8, u16, f32}) {
      specs.push_back({.layout = {75, type}, .spectra = 600, .group_channels = group_channels});
    }
  }
  check_examples(specs);
}

// Even when integer samples need floating-point sums, they must be added exactly before rounding.
TEST_CASE("dedispersion: sums at the edge of what their type holds") {
  const auto edge = [](SampleType type, int channels, int downsample, int group, SumType sum_type) {
    return Spec{.layout = {channels, type},
                .spectra = Index{24} * downsample,
                .trials = 3,
                .last_sweep = 9.0,
                .downsample = downsample,
                .group_channels = group,
                .samples = Spec::Samples::largest,
                .sum_type = sum_type};
  };
  std::vector<Spec> specs = {
      edge(u8, 200, 2, 64, SumType::packed),         edge(u8, 200, 3, 64, SumType::integer),
      edge(u1, 128, 511, 64, SumType::packed),       edge(u1, 128, 512, 64, SumType::integer),
      edge(u8, 257, 128, 1, SumType::packed),        edge(u8, 258, 128, 1, SumType::integer),
      edge(i8, 257, 128, 1, SumType::packed),        edge(i8, 258, 128, 1, SumType::integer),
      edge(u16, 64, 1024, 8, SumType::integer),      edge(u16, 65, 1024, 8, SumType::real),
      edge(i16, 64, 1024, 8, SumType::integer),      edge(i16, 65, 1024, 8, SumType::real),
      edge(u8, 4200, 4096 / 64, 8, SumType::integer)};
  for (Spec spec : std::vector(specs)) {
    spec.samples =
        sample_bias(spec.layout.type) > 0 ? Spec::Samples::smallest : Spec::Samples::random;
    specs.push_back(spec);
  }
  check_examples(specs);
}

TEST_CASE("dedispersion: steps in DM from none to many samples") {
  std::vector<Spec> specs;
  for (const SampleType type : {u8, i16, f32}) {
    const RawLayout layout = {24, type};
    specs.push_back({.layout = layout, .spectra = 400, .trials = 1, .last_sweep = 0.0});
    specs.push_back({.layout = layout, .spectra = 400, .trials = 131, .last_sweep = 3.0});
    specs.push_back({.layout = layout, .spectra = 21000, .trials = 5, .last_sweep = 20000.0});
  }
  check_examples(specs);
}

TEST_CASE("dedispersion: the stage alone, in small and uneven chunks") {
  for_each_example({{.layout = {40, u2, true, true}, .spectra = 1300, .downsample = 2},
                    {.layout = {21, u8}, .spectra = 1100},
                    {.layout = {21, i16}, .spectra = 1100},
                    {.layout = {21, f32}, .spectra = 1100}},
                   [](const auto& subject) {
                     for (const Index chunk_samples : {13, 256}) {
                       check_stage_in_chunks(subject, chunk_samples);
                     }
                   });
}

TEST_CASE("dedispersion: every tuning") {
  for_each_example(one_of_each_sum(2300, 37), [](const auto& subject) {
    const Range trials = subject.all_trials();
    const std::vector<float> untuned = subject.run_to_sink(backend(), trials, 1, kAmpleBytes);
    for_each_tuning({"dedisp-survey"}, [&](Backend& tuned) {
      check_identical("series, tuned and untuned",
                      subject.run_to_sink(tuned, trials, 1, kAmpleBytes), untuned,
                      subject.plan().output_samples());
    });
  });
}

TEST_CASE("dedispersion: barycentred, with a drift that reverses") {
  check_examples({
      {.layout = {21, u8}, .spectra = 2100, .drift_samples = 3.2},
      {.layout = {21, i16}, .spectra = 2100, .output_samples = 1024, .drift_samples = -3.2},
      {.layout = {21, f32}, .spectra = 4200, .downsample = 2, .drift_samples = -3.2},
  });
}

TEST_SUITE_END();

TEST_CASE("dedispersion: barycentred, with repeats and drops at every place in a chunk") {
  std::vector<Spec> specs = {
      {.layout = {16, u8}, .spectra = 300007, .trials = 3, .drift_samples = 4.0},
      {.layout = {16, u8}, .spectra = 100000, .trials = 3, .drift_samples = -2500.0}};
  for (std::uint64_t seed = 100; seed < 116; ++seed) {
    Spec& spec = specs.emplace_back(random_spec(seed));
    const double samples = static_cast<double>(spec.spectra) / spec.downsample;
    spec.drift_samples = Random(~seed).uniform(-0.03, 0.03) * samples;
  }
  check_examples(specs);
}

TEST_CASE("dedispersion: seeded awkward shapes") {
  std::vector<Spec> specs(48);
  for (std::uint64_t seed = 0; seed < specs.size(); ++seed) {
    specs[seed] = random_spec(seed);
  }
  check_examples(specs);
}

TEST_CASE("dedispersion: the smallest and the largest shapes") {
  check_examples({
      {.layout = {1, u8}, .spectra = 50, .trials = 2, .last_sweep = 5.0},
      {.layout = {8, u1}, .spectra = 2, .trials = 1, .last_sweep = 0.0},
      {.layout = {3, f32}, .spectra = 300, .group_channels = 64, .output_samples = 2},
      {.layout = {16, u4}, .spectra = 9000, .output_samples = 70001, .gaps = {{3000, 5900}}},
      {.layout = {8, u8}, .spectra = 5 * 4096 + 9, .last_sweep = 2.0, .downsample = 4096},
      {.layout = {32768, u2, true}, .spectra = 150, .trials = 9, .last_sweep = 60.0},
      {.layout = {32768, u8},
       .spectra = 40,
       .trials = 3,
       .last_sweep = 20.0,
       .samples = Spec::Samples::largest,
       .sum_type = SumType::packed},
      {.layout = {32768, u16}, .spectra = 40, .trials = 3, .last_sweep = 20.0},
      {.layout = {4096, f32}, .spectra = 200, .trials = 4},
      {.layout = {256, u8, true}, .spectra = 2100, .trials = 523, .last_sweep = 600.0},
      {.layout = {64, u16}, .spectra = 2100, .trials = 300, .last_sweep = 1900.0},
      {.layout = {64, f32}, .spectra = 2100, .trials = 300, .shuffle_dms = true},
      {.layout = {16, u8}, .spectra = 300007, .trials = 6, .last_sweep = 3000.0},
  });
}

TEST_CASE("dedispersion: groups of any size") {
  std::vector<Spec> specs;
  for (const int group_channels : {3, 5, 7, 33, 63}) {
    for (const SampleType type : {u8, u16, f32}) {
      specs.push_back({.layout = {75, type}, .spectra = 600, .group_channels = group_channels});
    }
  }
  check_examples(specs);
}

TEST_CASE("dedispersion: the stage alone, a sample at a time and in long chunks") {
  for_each_example({{.layout = {21, u8}, .spectra = 30000}, {.layout = {9, f32}, .spectra = 30000}},
                   [](const auto& subject) {
                     for (const Index chunk_samples : {1, 2, 1023, 4097}) {
                       check_stage_in_chunks(subject, chunk_samples);
                     }
                   });
}

TEST_CASE("dedispersion: identical for any threads, shard and backend") {
  for_each_example(with_and_without_drift(one_of_each_sum(9001, 23)), [](const auto& subject) {
    const Index samples = subject.plan().output_samples();
    const Range all = subject.all_trials();
    const std::vector<float> whole = subject.run_to_sink(backend(), all, 1, kAmpleBytes);
    subject.check("series", whole, all, {0, samples});
    for (const int threads : {2, 5}) {
      check_identical(fmt::format("series on {} threads and on one", threads),
                      subject.run_to_sink(backend(), all, threads, kAmpleBytes), whole, samples);
    }
    for (const Range shard : {Range{0, 1}, Range{1, 14}, Range{14, 23}, Range{22, 23}}) {
      INFO("trials " << shard.begin << " to " << shard.end - 1);
      const auto part = std::span(whole).subspan(shard.begin * samples, shard.size() * samples);
      check_identical("a shard in a sink", subject.run_to_sink(backend(), shard, 2, kAmpleBytes),
                      part, samples);
      check_identical("a shard in a block", subject.run_to_block(backend(), shard, 2, kAmpleBytes),
                      part, samples);
    }
    for_each_other_backend([&](Backend& other) {
      const std::vector<float> theirs = subject.run_to_sink(other, all, 2, kAmpleBytes);
      subject.check("their series", theirs, all, {0, samples});
      if (subject.plan().sum_type() != SumType::real) {
        check_identical("series on two backends", whole, theirs, samples);
      }
    });
  });
}

TEST_CASE("dedispersion: identical for any budget, down to the one that is refused") {
  for_each_example(with_and_without_drift(one_of_each_sum(20011, 19)), [](const auto& subject) {
    const Range all = subject.all_trials();
    const std::vector<float> ample = subject.run_to_sink(backend(), all, 2, kAmpleBytes);
    for (const auto run : {&DedispersionExample::run_to_sink, &DedispersionExample::run_to_block}) {
      Index budget = 16 * kMebibyte;
      try {
        for (; budget > 0; budget = budget * 2 / 5) {
          // A small budget means thousands of small steps, and threads slow those down on a busy
          // host.
          const int threads = budget > 2 * kMebibyte ? 2 : 1;
          check_identical(fmt::format("series within {} bytes and with plenty", budget),
                          (subject.*run)(backend(), all, threads, budget), ample,
                          subject.plan().output_samples());
        }
        FAIL_CHECK("no budget was refused");
      } catch (const DeviceError& error) {
        // The series alone take 1.5 MB, so a smaller budget proves that the work was split.
        CHECK_MESSAGE(budget < 1'200'000, std::string(error.what()));
      }
    }
  });
}

}  // namespace
}  // namespace stretto::test
