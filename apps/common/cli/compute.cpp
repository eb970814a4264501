#include "common/cli/compute.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <sstream>

#include "library/host/backends.hpp"
#include "library/host/host_limits.hpp"
#include "library/host/saved_tuning.hpp"
#include "stretto/accel/accel_search.hpp"
#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr int kLastDevice = 1023;
constexpr double kSmallInputBytes = 64 * kMebibyte;
constexpr double kCudaStart_s = 0.3;

bool total_size_at_most(const std::vector<Path>& files, double bytes) {
  return std::ranges::all_of(files, [&](const Path& file) {
    std::error_code error;  // The pipeline reports an unreadable file later.
    const std::uintmax_t size = std::filesystem::file_size(file, error);
    bytes -= error ? 0.0 : static_cast<double>(size);
    return bytes >= 0.0;
  });
}

std::string backend_from_environment() {
  const char* value = std::getenv("STRETTO_BACKEND");
  std::string name = value == nullptr || *value == '\0' ? "auto" : value;
  if (name != "auto" && name != "cpu" && name != "cuda") {
    throw UsageError(fmt::format("STRETTO_BACKEND: '{}' is not one of auto, cpu, cuda", name));
  }
  return name;
}

std::vector<int> parse_devices(const std::string& text) {
  std::vector<int> devices;
  std::istringstream words(text + ",");
  for (std::string word; std::getline(words, word, ',');) {
    const Index device = parse_integer(word).value_or(-1);
    if (device < 0 || device > kLastDevice) {
      throw UsageError(fmt::format("'{}' is not a list of GPUs such as 0,1", text));
    }
    devices.push_back(static_cast<int>(device));
  }
  return devices;
}

}  // namespace

void declare_threads(CommandLine& command_line, int& threads) {
  threads = available_threads();
  command_line.option("ncpus", threads, {1, 4096}, "Threads to use");
}

Compute::Compute(Tool& tool) : tool_(tool) {
  CommandLine& command_line = tool.command_line();
  command_line.section("Computing");
  command_line.choice("backend", backend_name_, {"auto", "cpu", "cuda"},
                      "Where to compute; also STRETTO_BACKEND");
  command_line.option("device", device_, {0, kLastDevice}, "Which of the visible GPUs");
  declare_threads(command_line, threads_);
  command_line.custom(
      "max-memory", "SIZE",
      [this](const std::string& text) { max_memory_bytes_ = parse_bytes(text); },
      "Working memory on the backend, such as 512M or 8G [most of what is free]");
}

void Compute::declare_method() {
  tool_.command_line().section("Computing");
  tool_.command_line().choice("method", method_, {"auto", "fused", "cufft", "tensor", "resample"},
                              "How the GPU correlates; or resample the series, on any backend");
}

void Compute::declare_correlation() {
  tool_.command_line().section("Computing");
  tool_.command_line().choice("method", method_, {"auto", "fused", "cufft", "tensor"},
                              "How the GPU correlates");
}

void Compute::declare_devices() {
  tool_.command_line().section("Computing");
  tool_.command_line().custom(
      "devices", "N,N...",
      [this](const std::string& text) { listed_devices_ = parse_devices(text); },
      "The GPUs to use; one that is repeated is split [all that are visible]");
}

void Compute::prefer_cpu_if_small(const std::vector<Path>& inputs) {
  is_small_ = total_size_at_most(inputs, kSmallInputBytes);
}

void Compute::prefer_cpu_if_small(const std::vector<Path>& inputs, const AccelSettings& search) {
  // With --method the CPU is never preferred: the cost of resample depends on each input's
  // duration, and the others are GPU methods.
  const double samples = kCudaStart_s / sample_search_time_s(search, cpu_speed(1));
  is_small_ =
      !tool_.command_line().given("method") && total_size_at_most(inputs, samples * kBytes<float>);
}

CudaOptions Compute::cuda_options(int device) const {
  return {device, correlation_method(method_)};
}

void Compute::open_backend() {
  const CommandLine& command_line = tool_.command_line();
  const std::string name =
      command_line.given("backend") ? backend_name_ : backend_from_environment();
  command_line.check_exclusive("--device", "--devices");
  if (!listed_devices_.empty()) {
    device_ = listed_devices_.front();
  }
  if (name == "auto" && is_small_ && !command_line.given("device")) {
    tool_.console().note("using the CPU: a GPU would take longer to start than so little work");
  } else if (name != "cpu") {
    try {
      backend_ = open_cuda_backend(cuda_options(device_));
      if (name == "auto") {
        tool_.console().note("using CUDA on " + backend_->info().device);
      }
      return;
    } catch (const DeviceError& error) {
      if (name == "cuda") {
        throw;
      }
      tool_.console().note(fmt::format("using the CPU: {}", error.what()));
    }
  }
  backend_ = open_cpu_backend();
  if (command_line.given("device")) {
    tool_.console().note("--device has no effect on the CPU");
  }
  if (command_line.given("method") && method_ != "resample") {
    tool_.console().note("--method has no effect on the CPU");
  }
}

Resources Compute::resources() {
  if (!backend_) {
    tool_.monitor().time("start", [this] {
      open_backend();
      apply_saved_tuning(*backend_, tool_.messages());
    });
  }
  return {*backend_, tool_.monitor(), threads_, memory_budget(backend_->info(), max_memory_bytes_)};
}

Devices Compute::devices() {
  const BackendInfo& first = resources().backend.info();
  std::vector<int> numbers = listed_devices_;
  if (numbers.empty()) {
    numbers.resize(tool_.command_line().given("device") ? 1 : first.visible_devices);
    std::iota(numbers.begin(), numbers.end(), device_);
  }
  Devices devices;
  for (const int number : numbers) {
    Backend* backend = backend_.get();
    if (!devices.resources.empty()) {
      try {
        backend = devices.opened
                      .emplace_back(first.is_host ? open_cpu_backend()
                                                  : open_cuda_backend(cuda_options(number)))
                      .get();
      } catch (const DeviceError& error) {
        if (!listed_devices_.empty()) {
          throw;
        }
        tool_.console().warn(fmt::format("GPU {} is left out: {}", number, error.what()));
        continue;
      }
      apply_saved_tuning(*backend, tool_.messages());
    }
    const Index sharers = first.is_host ? std::ssize(numbers) : std::ranges::count(numbers, number);
    devices.resources.push_back({*backend, tool_.monitor(), 1,
                                 memory_budget(backend->info(), max_memory_bytes_) / sharers});
  }
  for (Resources& share : devices.resources) {
    share.threads = std::max(1, threads_ / static_cast<int>(devices.resources.size()));
  }
  return devices;
}

Provenance Compute::provenance() const {
  Provenance provenance = tool_.provenance();
  provenance.backend = backend_->info().name;
  provenance.device = backend_->info().device;
  return provenance;
}

}  // namespace stretto
