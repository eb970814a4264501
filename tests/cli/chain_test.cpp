// The stages, chained in memory with no files between them, give exactly what the tools give.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include <cstdlib>

#include "library/host/backends.hpp"
#include "stretto/accel/peak_finder.hpp"
#include "stretto/accel/search.hpp"
#include "stretto/backend/buffer.hpp"
#include "stretto/dedisp/dedisperse.hpp"
#include "stretto/formats/candidates/accel_files.hpp"
#include "stretto/formats/candidates/sifted_list.hpp"
#include "stretto/simulate/simulation.hpp"
#include "stretto/spectrum/spectrum_stages.hpp"
#include "stretto/spectrum/whitening_plan.hpp"
#include "support/candidates.hpp"
#include "support/memory_series.hpp"
#include "support/process.hpp"

namespace stretto::test {
namespace {

/// The one that the tools will pick.
std::unique_ptr<Backend> open_tools_backend() {
  const char* variable = std::getenv("STRETTO_BACKEND");
  const std::string name = variable == nullptr ? "auto" : variable;
  try {
    return name == "cpu" ? open_cpu_backend() : open_cuda_backend({});
  } catch (const DeviceError&) {
    if (name == "cuda") {
      throw;
    }
    return open_cpu_backend();
  }
}

std::vector<FourierSearch> search_in_memory(const RawSource& source, const std::vector<double>& dms,
                                            const AccelSettings& settings) {
  const std::unique_ptr<Backend> backend = open_tools_backend();
  const std::unique_ptr<Worker> worker = backend->make_worker(2);
  Monitor monitor;

  const DedispersionPlan plan(source.shape(), {dms});
  const DeviceBuffer<float> block(*worker, plan.trials(), plan.output_samples());
  dedisperse({*backend, monitor, 2, 64 * kMebibyte}, plan, {0, plan.trials()}, source,
             block.view());

  const DeviceRows<Complex> spectra = block.view().as<Complex>();
  const WhiteningPlan whitening = plan_whitening(spectra.columns());
  worker->make<RealFft>({plan.output_samples()})->forward(block.view());
  worker->make<Whitener>(whitening)->run(spectra);

  const double duration_s = static_cast<double>(plan.output_samples()) * plan.sample_time_s();
  const AccelPlan accel =
      plan_accel_search(settings, {{0, spectra.columns()}, duration_s},
                        std::make_shared<TemplateBank>(settings.max_z_index(), 0, 2));
  SpectrumSearch search(*worker, accel, backend->footprint<PeakFinder>({accel}, 2).preferred, 2,
                        monitor);
  const std::vector<double>& freq_mhz = source.shape().freq_mhz;
  const double sweep_s_per_dm =
      dispersion_delay_s(1.0, freq_mhz.front()) - dispersion_delay_s(1.0, freq_mhz.back());
  std::vector<FourierSearch> searches;
  searches.reserve(plan.trials());
  for (Index trial = 0; trial < plan.trials(); ++trial) {
    searches.push_back(
        {dms[trial], duration_s, sweep_s_per_dm, search.run(spectra.take_row(trial)).candidates});
  }
  return searches;
}

TEST_CASE("the stages chained in memory give exactly the tools' candidates") {
  // The series are padded, from 60001 samples to 60480.
  const SimulatedPulsar binary = {
      .period_s = 0.00731, .dm = 40.0, .duty_cycle = 0.1, .snr = 30.0, .acceleration_m_s2 = 2e4};
  const SimulatedPulsar slow = {.period_s = 0.0613, .dm = 30.0, .snr = 25.0};
  const SimulatedFilterbank source(
      make_raw_shape({64, SampleType::u8, true}, 1250.0, 300.0, 128e-6, 60001), {{binary, slow}});
  const std::vector<double> dms = {25, 30, 35, 40, 45, 50};
  AccelSettings settings;
  settings.zmax = 10;
  const std::vector<FourierSearch> searches = search_in_memory(source, dms, settings);
  const CandidateList list = sifted(searches);
  const auto kept = list.kept();

  const ScratchFolder folder;
  run_ok(folder, {"fakepsr", "-nchan", "64", "-dt", "128e-6", "-nsamp", "60001", "-o", "raw.fil",
                  "-pulsar", "period=0.00731,dm=40,duty=0.1,snr=30,accel=2e4", "-pulsar",
                  "period=0.0613,dm=30,snr=25"});
  run_ok(folder, {"dedisp", "-lodm", "25", "-dmstep", "5", "-numdms", "6", "-nobary", "-noclip",
                  "-o", "s", "raw.fil"});
  std::vector<std::string> search_command = {"accelsearch", "-zmax", "10"};
  std::vector<std::string> sift_command = {"sift", "--json", "sifted.json"};
  for (const double dm : dms) {
    search_command.push_back(fmt::format("s_DM{:.2f}.dat", dm));
    sift_command.push_back(fmt::format("s_DM{:.2f}_ACCEL_10", dm));
  }
  run_ok(folder, search_command);
  run_ok(folder, sift_command);

  for (const FourierSearch& search : searches) {
    CAPTURE(search.dm);
    const AccelResult tools =
        read_accel_files(folder / fmt::format("s_DM{:.2f}_ACCEL_10", search.dm),
                         [](const std::string& warning) { FAIL_CHECK(warning); });
    CHECK(!search.candidates.empty());
    CHECK(tools.series.stretch.duration_s() == search.duration_s);
    CHECK(numbers_of(tools.candidates) == numbers_of(search.candidates));
  }

  const std::vector<Candidate> rows =
      parse_sift_json(read_file(folder / "sifted.json"), "sifted.json");
  REQUIRE(rows.size() == kept.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Candidate& own = kept[i];
    CHECK(rows[i].dm == own.dm);
    CHECK(rows[i].scores.snr == own.scores.snr);
    CHECK(rows[i].scores.hits == std::ssize(own.hits));
    CHECK(rows[i].scores.single_trial_sigma == own.scores.single_trial_sigma);
    CHECK(rows[i].fourier().r == own.fourier().r);
  }

  REQUIRE(kept.size() >= 2);
  const Candidate& first = kept[0];
  const Candidate& second = kept[1];
  CHECK(first.dm == binary.dm);
  CHECK(std::abs(first.phase.mean.freq_hz - 1.0 / binary.period_s) < 0.02);
  CHECK(std::abs(second.phase.mean.freq_hz - 1.0 / slow.period_s) < 0.02);
}

}  // namespace
}  // namespace stretto::test
