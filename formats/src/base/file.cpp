#include "stretto/formats/base/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <random>
#include <set>
#include <system_error>
#include <utility>

namespace stretto {
namespace {

constexpr const char* kOwnDescriptors = "/proc/self/fd";

std::string describe(int error_number) {
  return std::generic_category().message(error_number);
}

/// The temporary files that exist. Creating, renaming and removing them all hold the lock, so
/// abandon_outputs() misses none.
struct Temporaries {
  std::mutex mutex;
  std::set<Path> paths;
  std::mt19937_64 names{std::random_device{}()};  // Process ids repeat across a cluster's nodes.

  Path new_name_beside(const Path& path) {
    return path.parent_path() / fmt::format(".stretto-{:016x}.part", names());
  }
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

/// Returns 0, or the errno of the failure. EINVAL means that there is nothing to flush.
int flush(int descriptor) {
  return ::fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
}

/// Opens a file for one call of `action`. Both return 0, or the errno of the failure.
template <class Action>
int with_open(const Path& path, int flags, Action action) {
  const int descriptor = ::open(path.c_str(), flags | O_CLOEXEC);
  if (descriptor < 0) {
    return errno;
  }
  const int failure = action(descriptor);
  // A network file system may report a full disk only on closing.
  return ::close(descriptor) != 0 && failure == 0 ? errno : failure;
}

template <class Failure>
void read_all(int descriptor, const Path& path, Index offset, std::span<std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::pread(descriptor, bytes.data(), bytes.size(), offset);
    if (count == 0) {
      throw Failure(path, fmt::format("ends unexpectedly at byte {}", offset));
    }
    if (count < 0 && errno != EINTR) {
      throw Failure(path, "cannot read: " + describe(errno));
    }
    if (count > 0) {
      offset += count;
      bytes = bytes.subspan(count);
    }
  }
}

Path folder_of(const Path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

/// Finds out before the work, not after it, that an output cannot have its name.
void check_usable(const Path& path) {
  struct stat status {};
  const bool exists = ::stat(path.c_str(), &status) == 0;
  if (!exists && errno == ENAMETOOLONG) {
    throw OutputError(path, "cannot create: " + describe(ENAMETOOLONG));
  }
  if (exists && !S_ISREG(status.st_mode)) {
    throw OutputError(path, "exists and is not a regular file");
  }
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
  read_all<InputError>(descriptor_, path_, offset, bytes);
}

std::string InputFile::first_bytes(Index count) const {
  std::string bytes(std::min(count, size_), '\0');
  read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

OutputFile::OutputFile(Path path) : path_(std::move(path)) {
  check_usable(path_);
  create_hidden();
  ::close(std::exchange(descriptor_, -1));
}

OutputFile::OutputFile(Path path, KeepOpen) : path_(std::move(path)) {
  check_usable(path_);
  // A file without a name can be given one only through /proc.
  if (::access(kOwnDescriptors, X_OK) == 0) {
    descriptor_ = ::open(folder_of(path_).c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) {
    create_hidden();
  }
}

void OutputFile::create_hidden() {
  Temporaries& all = temporaries();
  const std::lock_guard lock(all.mutex);
  const Path name = all.new_name_beside(path_);
  descriptor_ = ::open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    throw OutputError(path_, "cannot create: " + describe(errno));
  }
  all.paths.insert(temporary_ = name);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      temporary_(std::exchange(other.temporary_, {})),
      descriptor_(std::exchange(other.descriptor_, -1)) {}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
  if (!temporary_.empty()) {
    Temporaries& all = temporaries();
    const std::lock_guard lock(all.mutex);
    ::unlink(temporary_.c_str());
    all.paths.erase(temporary_);
  }
}

void OutputFile::write(Index offset, std::span<const std::byte> bytes) const {
  require(descriptor_ >= 0 || !temporary_.empty(), "an output is written before it is committed");
  const auto put = [&](int descriptor) { return write_all(descriptor, offset, bytes); };
  const int failure = descriptor_ >= 0 ? put(descriptor_) : with_open(temporary_, O_WRONLY, put);
  if (failure != 0) {
    throw OutputError(path_, "cannot write: " + describe(failure));
  }
}

void OutputFile::write(std::string_view text) const {
  write(0, std::as_bytes(std::span(text)));
}

void OutputFile::reserve(Index bytes) const {
  require(descriptor_ >= 0, "only an output that is kept open reserves space");
  // Not posix_fallocate(), which would write every block on a file system without the call.
  if (::fallocate(descriptor_, 0, 0, bytes) != 0 &&
      (errno == ENOSPC || errno == EDQUOT || errno == EFBIG)) {
    const std::string cause = describe(errno);
    throw OutputError(path_, fmt::format("cannot write {} bytes: {}", bytes, cause));
  }
}

void OutputFile::read(Index offset, std::span<std::byte> bytes) const {
  require(descriptor_ >= 0, "only an output that is kept open is read back");
  read_all<OutputError>(descriptor_, path_, offset, bytes);
}

void OutputFile::commit() {
  require(descriptor_ >= 0 || !temporary_.empty(), "an output is committed once");
  Temporaries& all = temporaries();
  const std::lock_guard lock(all.mutex);
  if (temporary_.empty()) {
    // Only rename() can replace a file in one step, so the file takes a hidden name first.
    const Path name = all.new_name_beside(path_);
    const std::string self = fmt::format("{}/{}", kOwnDescriptors, descriptor_);
    if (::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      throw OutputError(path_, "cannot put in place: " + describe(errno));
    }
    all.paths.insert(temporary_ = name);
  }
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) {
    throw OutputError(path_, "cannot write: " + describe(errno));
  }
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) {
    throw OutputError(path_, "cannot put in place: " + describe(errno));
  }
  all.paths.erase(std::exchange(temporary_, {}));
}

void OutputFile::commit_durably() {
  int failure = descriptor_ >= 0 ? flush(descriptor_) : with_open(temporary_, O_WRONLY, flush);
  if (failure == 0) {
    commit();
    failure = with_open(folder_of(path_), O_RDONLY | O_DIRECTORY, flush);
  }
  if (failure != 0) {
    throw OutputError(path_, "cannot flush to the disk: " + describe(failure));
  }
}

std::string read_bytes(const Path& path) {
  const InputFile file(path);
  return file.first_bytes(file.size());
}

void write_bytes(const Path& path, std::string_view bytes) {
  OutputFile file(path, OutputFile::KeepOpen{});
  file.write(bytes);
  file.commit();
}

bool is_present(const Path& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0;
}

Path entry_name(const Path& path) {
  std::error_code error;
  const Path folder = std::filesystem::canonical("." / path.parent_path(), error);
  return error ? path.lexically_normal() : folder / path.filename();
}

void remove_file(const Path& path) {
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) {
    throw OutputError(path, "cannot remove: " + describe(errno));
  }
}

void abandon_outputs() {
  Temporaries& all = temporaries();
  all.mutex.lock();
  for (const Path& path : all.paths) {
    ::unlink(path.c_str());
  }
}

}  // namespace stretto
