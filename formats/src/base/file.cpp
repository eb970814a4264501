#include "stretto/formats/base/file.hpp"

#include <fcntl.h>

#include <algorithm>
#include <utility>

#include "base/system_calls.hpp"

namespace stretto {

InputFile::InputFile(Path path) : path_(std::move(path)) {
  // Opening a pipe would wait for a writer, so the type is checked first. O_NONBLOCK would avoid
  // that wait too, but it fails on a file that an NFS server has leased to a client.
  struct stat status {};
  if (::stat(path_.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    throw InputError(path_, S_ISDIR(status.st_mode) ? "is a folder" : "is not a regular file");
  }
  descriptor_ = ::open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) {
    throw InputError(path_, "cannot open: " + describe_errno());
  }
  if (::fstat(descriptor_, &status) != 0) {
    const std::string cause = describe_errno();
    ::close(descriptor_);
    throw InputError(path_, "cannot open: " + cause);
  }
  version_ = version_of(status);
}

InputFile::InputFile(Path path, const FileVersion& expected) : InputFile(std::move(path)) {
  check_is(expected);
}

InputFile::InputFile(InputFile&& other) noexcept
    : path_(std::move(other.path_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      version_(other.version_) {}

InputFile::~InputFile() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
}

void InputFile::check_is(const FileVersion& expected) const {
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0 || version_of(status) != expected) {
    throw InputError(path_, "was changed or replaced while it was being read");
  }
}

void InputFile::read(Index offset, std::span<std::byte> bytes) const {
  const Index count = read_at<InputError>(descriptor_, path_, offset, bytes);
  // A writer changes the file's time before its bytes, so a check after the read misses nothing.
  check_is(version_);
  if (count < std::ssize(bytes)) {
    throw InputError(path_, fmt::format("ends unexpectedly at byte {}", offset + count));
  }
}

std::string InputFile::first_bytes(Index count) const {
  std::string bytes(std::min(count, size()), '\0');
  read(0, std::as_writable_bytes(std::span(bytes)));
  return bytes;
}

std::string read_bytes(const Path& path, Index max_bytes) {
  const InputFile file(path);
  if (file.size() > max_bytes) {
    refuse_size(path, max_bytes);
  }
  return file.first_bytes(file.size());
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

}  // namespace stretto
