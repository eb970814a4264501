// Low-level helpers for reading and writing files.
#pragma once

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "stretto/formats/base/file.hpp"

namespace stretto {

inline std::string describe_errno(int error_number = errno) {
  return std::generic_category().message(error_number);
}

/// The device is left out, because its number can change when a network folder is mounted again.
inline FileVersion version_of(const struct stat& status) {
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

inline void remove_byte_order_mark(std::string& text) {
  if (constexpr std::string_view kMark = "\xEF\xBB\xBF"; text.starts_with(kMark)) {
    text.erase(0, kMark.size());
  }
}

[[noreturn]] inline void refuse_size(const Path& path, Index max_bytes) {
  throw InputError(
      path, fmt::format("is larger than the limit for this kind of file, {} bytes", max_bytes));
}

/// Returns how many bytes were read, which is fewer only if the file ends first.
template <class Failure>
Index read_at(int descriptor, const Path& path, Index offset, std::span<std::byte> bytes) {
  Index done = 0;
  while (done < std::ssize(bytes)) {
    const ssize_t count = ::pread(descriptor, &bytes[done], bytes.size() - done, offset + done);
    if (count == 0) {
      break;
    }
    if (count > 0) {
      done += count;
    } else if (errno != EINTR) {
      throw Failure(path, "cannot read: " + describe_errno());
    }
  }
  return done;
}

}  // namespace stretto
