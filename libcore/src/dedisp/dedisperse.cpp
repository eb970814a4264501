#include "stretto/dedisp/dedisperse.hpp"

#include <algorithm>
#include <functional>
#include <vector>

#include "backend/workers.hpp"
#include "dedisp/decimator.hpp"
#include "rfi/raw_feed.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/backend/schedule.hpp"
#include "stretto/dedisp/dedisperser.hpp"
#include "stretto/dedisp/dedispersion_schedule.hpp"
#include "stretto/raw/filled_source.hpp"

namespace stretto {
namespace {

/// Where the series go: to a sink on the host, or else into a block on the device.
struct Destination {
  DedispersionSink* sink = nullptr;
  DeviceRows<float> block;
};

/// What the workers of one pass share.
struct PassWork {
  const Resources& resources;
  const DedispersionPlan& plan;
  const FilledSource& source;
  RemovalTally& tally;
  const DedispersionPass& pass;
  Destination destination;  // Its block has only the rows of this pass.
  double progress_per_sample;

  Range trials() const { return pass.patterns.trials; }
  int worker_threads() const { return threads_per_worker(resources, pass.workers); }
  FeedShape feed() const {
    return {plan.layout(), plan.cleaning(), plan.downsample(), pass.load_samples};
  }
  Index chunk_outputs() const { return pass.chunk_samples / plan.decimation(); }
  bool is_padded() const { return plan.output_samples() > plan.data_samples(); }
};

/// Gives a worker the rows to write each chunk into, and then delivers them to the destination.
class ChunkOutput {
 public:
  ChunkOutput(const PassWork& work, Worker& worker)
      : work_(work),
        transfers_(work.resources, worker,
                   std::min(work.trials().size() * work.pass.chunk_samples * kBytes<float>,
                            TransferBuffer::kDefaultBytes)) {
    if (work.destination.sink != nullptr) {
      buffer_ = DeviceBuffer<float>(worker, work.trials().size(), work.pass.chunk_samples);
    }
  }

  DeviceRows<float> rows_for(Range samples) const {
    return work_.destination.sink != nullptr ? buffer_.view().take_columns({0, samples.size()})
                                             : work_.destination.block.take_columns(samples);
  }

  void deliver(Range samples) {
    if (DedispersionSink* sink = work_.destination.sink) {
      transfers_.write(
          rows_for(samples),
          [&](Index row, Index first, std::span<const float> values) {
            sink->write(work_.trials().begin + row, samples.begin + first, values);
          },
          work_.worker_threads());
    }
  }

 private:
  const PassWork& work_;
  TransferBuffer transfers_;
  DeviceBuffer<float> buffer_;
};

/// The output samples that a worker makes.
Range share_of(const PassWork& work, int worker) {
  const Index size = work.chunk_outputs();
  const Index chunks = ceil_div(work.plan.data_samples(), size);
  return intersect({chunks * worker / work.pass.workers * size,
                    chunks * (worker + 1) / work.pass.workers * size},
                   {0, work.plan.data_samples()});
}

/// Dedisperses a worker's share of the data. Returns each row's sum, if padding will need it.
std::vector<long double> dedisperse_share(const PassWork& work, const WorkerContext& context) {
  const DedispersionPass& pass = work.pass;
  const int decimation = work.plan.decimation();
  const Range share = share_of(work, context.number);
  const SampleMap& map = work.plan.sample_map();
  Monitor& monitor = work.resources.monitor;
  Index loaded = map.input_of(share.begin) * decimation;
  RawFeed feed(work.resources, context, work.feed(), work.source, work.tally,
               work.plan.first_spectrum() + loaded * work.plan.downsample());
  ChunkOutput output(work, context.worker);
  const std::unique_ptr<Dedisperser> dedisperser = monitor.time(
      "prepare", [&] { return make_decimating_dedisperser(context.worker, work.plan, pass); });
  const auto load_until = [&](Index end) {
    while (loaded < end) {
      const auto spectra = feed.next(std::min(pass.chunk_samples, end - loaded));
      monitor.time("unpack", [&] { dedisperser->load(loaded, spectra); });
      loaded += spectra.rows() / work.plan.downsample();
    }
  };

  std::vector<long double> sums(work.trials().size());
  for (Index first = share.begin; first < share.end && !context.should_stop();
       first += work.chunk_outputs()) {
    const Range chunk = intersect({first, first + work.chunk_outputs()}, share);
    const DeviceRows<float> rows = output.rows_for(chunk);
    // The Earth moves at 1e-4 c, so barycentring leaves runs of some 10000 samples or more.
    for (const SampleRun& run : map.runs(chunk)) {
      load_until(run.input().end * decimation + pass.patterns.sweep);
      const Range columns{run.output.begin - chunk.begin, run.output.end - chunk.begin};
      monitor.time("dedisperse",
                   [&] { dedisperser->run(run.first_input, rows.take_columns(columns)); });
    }
    if (work.is_padded()) {
      const std::vector<double> part =
          monitor.time("dedisperse", [&] { return context.worker.sum_rows(rows); });
      std::transform(sums.begin(), sums.end(), part.begin(), sums.begin(), std::plus<>());
    }
    output.deliver(chunk);
    monitor.advance(work.progress_per_sample * static_cast<double>(chunk.size()));
  }
  return sums;
}

void pad(const PassWork& work, Worker& worker, const std::vector<float>& means) {
  ChunkOutput output(work, worker);
  const Range padding{work.plan.data_samples(), work.plan.output_samples()};
  for (Index first = padding.begin; first < padding.end; first += work.pass.chunk_samples) {
    const Range chunk = intersect({first, first + work.pass.chunk_samples}, padding);
    worker.fill_rows(output.rows_for(chunk), means);
    output.deliver(chunk);
  }
}

void run_pass(const PassWork& work) {
  std::vector<std::vector<long double>> sums(work.pass.workers);  // [worker][row]
  run_workers(work.resources, work.pass.workers, [&](const WorkerContext& context) {
    sums[context.number] = dedisperse_share(work, context);
  });
  if (!work.is_padded()) {
    return;
  }
  std::vector<float> means;
  for (Index row = 0; row < work.trials().size(); ++row) {
    long double sum = 0.0;
    for (const std::vector<long double>& own : sums) {
      sum += own[row];
    }
    means.push_back(static_cast<float>(sum / static_cast<long double>(work.plan.data_samples())));
  }
  pad(work, *work.resources.backend.make_worker(work.resources.threads), means);
}

RemovedSamples run_passes(const Resources& resources, const DedispersionPlan& plan, Range trials,
                          const RawSource& source, Destination destination) {
  require(0 <= trials.begin && trials.end <= plan.trials(), "the trials must be the plan's");
  require(source.shape().layout ==
              (plan.cleaning() != nullptr ? plan.cleaning()->raw_layout() : plan.layout()),
          "the plan must be made for the source");
  Monitor& monitor = resources.monitor;
  const FilledSource filled(source);
  RemovalTally tally;
  for (Index first = trials.begin; first < trials.end;) {
    const DedispersionPass pass = monitor.time("plan", [&] {
      return schedule_dedispersion(resources, plan, {first, trials.end});
    });
    const Range own = pass.patterns.trials;
    if (own.begin == trials.begin && own.end < trials.end) {
      // The longest sweep needs the most memory. If it does not fit, throw before any work.
      const Index longest = plan.highest_trial(trials);
      schedule_dedispersion(resources, plan, {longest, longest + 1});
    }
    Destination part = destination;
    if (part.sink == nullptr) {
      part.block = part.block.take_rows({own.begin - trials.begin, own.end - trials.begin});
    }
    const double share = static_cast<double>(own.size()) / static_cast<double>(trials.size());
    run_pass({resources, plan, filled, tally, pass, part,
              share / static_cast<double>(plan.data_samples())});
    first = own.end;
  }
  return tally.total();
}

}  // namespace

RemovedSamples dedisperse(const Resources& resources, const DedispersionPlan& plan, Range trials,
                          const RawSource& source, DedispersionSink& sink) {
  return run_passes(resources, plan, trials, source, {&sink, {}});
}

RemovedSamples dedisperse(const Resources& resources, const DedispersionPlan& plan, Range trials,
                          const RawSource& source, DeviceRows<float> block) {
  require(block.rows() == trials.size() && block.columns() == plan.output_samples(),
          "the block must fit the trials");
  return run_passes(resources, plan, trials, source, {nullptr, block});
}

}  // namespace stretto
