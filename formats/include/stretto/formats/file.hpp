// Reading and writing bytes. Every failure names the file and the cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "stretto/types.hpp"

namespace stretto {

using Path = std::filesystem::path;

/// A regular file, open for reading at any position from any thread. Throws InputError.
class InputFile {
 public:
  explicit InputFile(Path path);
  InputFile(InputFile&& other) noexcept;
  InputFile& operator=(InputFile&&) = delete;
  ~InputFile();

  const Path& path() const { return path_; }
  Index size() const { return size_; }
  /// For system calls that this class does not wrap. It stays this object's to close.
  int descriptor() const { return descriptor_; }

  /// Fills `bytes`, or throws.
  void read(Index offset, std::span<std::byte> bytes) const;

 private:
  Path path_;
  int descriptor_ = -1;
  Index size_ = 0;
};

/// A file that appears whole or not at all. It is written under a hidden name beside its own, and
/// removed unless commit() is reached. It holds no descriptor between calls, so a process can have
/// thousands. Throws OutputError.
class OutputFile {
 public:
  explicit OutputFile(Path path);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  const Path& path() const { return path_; }

  /// Several threads may write at once, to different places.
  void write(Index offset, std::span<const std::byte> bytes) const;
  /// Makes `text` the start of the file.
  void write(std::string_view text) const;

  /// Gives the file its name, in place of any file that had it.
  void commit();

 private:
  Path path_;
  Path temporary_;  // Empty once committed or moved from.
};

/// Removes every OutputFile that is not yet committed, and blocks all later ones for good. It is
/// for a process about to die of a signal: call it from an ordinary thread, not from a handler.
void abandon_outputs();

}  // namespace stretto
