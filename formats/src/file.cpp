#include "stretto/formats/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>
#include <random>
#include <set>
#include <system_error>
#include <utility>

#include "stretto/error.hpp"

namespace stretto {
namespace {

std::string describe(int error_number) {
  return std::generic_category().message(error_number);
}

/// The temporary files that exist. Creating, renaming and removing them all hold the lock, so
/// abandon_outputs() misses none.
struct Temporaries {
  std::mutex mutex;
  std::set<Path> paths;
  std::mt19937_64 names{std::random_device{}()};  // Process ids repeat across a cluster's nodes.
};

Temporaries& temporaries() {
  // Never destroyed: a signal may arrive while the process exits.
  static auto* const instance = new Temporaries;
  return *instance;
}

/// Returns 0, or the errno of the failure.
int write_all(int descriptor, Index offset, std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (written < 0 && errno != EINTR) {
      return errno;
    }
    if (written > 0) {
      offset += written;
      bytes = bytes.subspan(written);
    }
  }
  return 0;
}

}  // namespace

InputFile::InputFile(Path path) : path_(std::move(path)) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  descriptor_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor_ < 0) {
    throw InputError(path_, "cannot open: " + describe(errno));
  }
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    throw InputError(path_, S_ISDIR(status.st_mode) ? "is a folder" : "is not a regular file");
  }
  size_ = status.st_size;
}

InputFile::InputFile(InputFile&& other) noexcept
    : path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      size_(other.size_) {}

InputFile::~InputFile() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

void InputFile::read(Index offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (count == 0) {
      throw InputError(path_, fmt::format("ends unexpectedly at byte {}", offset));
    }
    if (count < 0 && errno != EINTR) {
      throw InputError(path_, "cannot read: " + describe(errno));
    }
    if (count > 0) {
      offset += count;
      bytes = bytes.subspan(count);
    }
  }
}

OutputFile::OutputFile(Path path) : path_(std::move(path)) {
  // Find out now, not after the work, that the name cannot be used.
  struct stat status {};
  if (::stat(path_.c_str(), &status) == 0 ? !S_ISREG(status.st_mode) : errno == ENAMETOOLONG) {
    throw OutputError(path_, status.st_mode != 0 ? "exists and is not a regular file"
                                                 : "cannot create: " + describe(ENAMETOOLONG));
  }
  Temporaries& all = temporaries();
  const std::lock_guard lock(all.mutex);
  temporary_ = path_.parent_path() / fmt::format(".stretto-{:016x}.part", all.names());
  const int descriptor = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor < 0) {
    throw OutputError(path_, "cannot create: " + describe(errno));
  }
  ::close(descriptor);
  all.paths.insert(temporary_);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)), temporary_(std::exchange(other.temporary_, {})) {}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) {
    Temporaries& all = temporaries();
    const std::lock_guard lock(all.mutex);
    ::unlink(temporary_.c_str());
    all.paths.erase(temporary_);
  }
}

void OutputFile::write(Index offset, std::span<const std::byte> bytes) const {
  require(!temporary_.empty(), "an output is written before it is committed");
  const int descriptor = ::open(temporary_.c_str(), O_WRONLY | O_CLOEXEC);
  int failure = descriptor < 0 ? errno : write_all(descriptor, offset, bytes);
  // A network file system may report a full disk only on closing.
  if (descriptor >= 0 && ::close(descriptor) != 0 && failure == 0) {
    failure = errno;
  }
  if (failure != 0) {
    throw OutputError(path_, "cannot write: " + describe(failure));
  }
}

void OutputFile::write(std::string_view text) const {
  write(0, std::as_bytes(std::span(text)));
}

void OutputFile::commit() {
  require(!temporary_.empty(), "an output is committed once");
  Temporaries& all = temporaries();
  const std::lock_guard lock(all.mutex);
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) {
    throw OutputError(path_, "cannot put in place: " + describe(errno));
  }
  all.paths.erase(std::exchange(temporary_, {}));
}

void abandon_outputs() {
  Temporaries& all = temporaries();
  all.mutex.lock();
  for (const Path& path : all.paths) {
    ::unlink(path.c_str());
  }
}

}  // namespace stretto
