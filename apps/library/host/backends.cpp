#include "library/host/backends.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "stretto/cpu/backend.hpp"
#include "stretto/version.hpp"

namespace stretto {
namespace {

constexpr const char* kDriverLibrary = "libcuda.so.1";
constexpr const char* kModuleName = "libstretto_cuda.so";

[[noreturn]] void throw_unavailable(const std::string& reason) {
  throw DeviceError("CUDA is unavailable: " + reason);
}

/// Returns the folder of the CUDA module. In a build tree or a bundle, the tools are in bin/ and
/// the module is in lib/stretto/. In an installation, the tools are in lib/stretto/bin/.
std::filesystem::path tools_module_folder() {
  std::error_code error;
  const std::filesystem::path top =
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path();
  return top.filename() == "stretto" && !std::filesystem::exists(top / "lib", error)
             ? top
             : top / "lib" / "stretto";
}

std::filesystem::path find_cuda_module(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::path path = (folder.empty() ? tools_module_folder() : folder) / kModuleName;
  if (!std::filesystem::exists(path, error)) {
    throw_unavailable(fmt::format("this build has no CUDA module ({})", path.string()));
  }
  return path;
}

/// A library is never unloaded, because the module's exceptions and deleters run code inside it.
void* load_library(const char* name, std::string& failure) {
  void* library = ::dlopen(name, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    failure = ::dlerror();
  }
  return library;
}

}  // namespace

std::unique_ptr<Backend> open_cpu_backend() {
  return cpu::make_backend();
}

std::unique_ptr<Backend> open_cuda_backend(const CudaOptions& options,
                                           const std::filesystem::path& folder) {
  const char* named = std::getenv("STRETTO_CUDA_MODULE");
  const bool is_named = named != nullptr && *named != '\0';
  const std::filesystem::path path = is_named ? named : find_cuda_module(folder);
  std::string failure;
  if (!is_named && load_library(kDriverLibrary, failure) == nullptr) {
    throw_unavailable(fmt::format("no NVIDIA driver ({})", failure));
  }
  void* library = load_library(path.c_str(), failure);
  if (library == nullptr) {
    throw_unavailable(fmt::format("the CUDA module does not load ({})", failure));
  }
  auto* factory = reinterpret_cast<CudaFactory*>(::dlsym(library, kCudaFactoryName));
  if (factory == nullptr) {
    throw_unavailable(path.string() + " is not Stretto's CUDA module");
  }
  std::array<char, 512> reason{};
  std::unique_ptr<Backend> backend(factory(kBuildId, &options, reason.data(), reason.size()));
  if (!backend) {
    throw_unavailable(reason.data());
  }
  return backend;
}

}  // namespace stretto
