// Reading and writing bytes. Every failure names the file and the cause.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "stretto/base/error.hpp"
#include "stretto/base/types.hpp"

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
  /// Fewer, if the file is shorter.
  std::string first_bytes(Index count) const;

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
  /// Chooses a file that does hold a descriptor. It suits many small writes, can be read back and,
  /// where the file system allows, has no name until commit(), so even SIGKILL leaves nothing.
  struct KeepOpen {};

  explicit OutputFile(Path path);
  OutputFile(Path path, KeepOpen);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  const Path& path() const { return path_; }

  /// Several threads may write at once, to different places.
  void write(Index offset, std::span<const std::byte> bytes) const;
  /// Makes `text` the start of the file.
  void write(std::string_view text) const;

  // These two need KeepOpen.
  /// Claims the space now, where the file system can, so that a full disk shows before the work.
  void reserve(Index bytes) const;
  void read(Index offset, std::span<std::byte> bytes) const;

  /// Gives the file its name, in place of any file that had it.
  void commit();
  /// The same, and returns only once the content and the name would outlast a power cut. Call this
  /// before removing what the file was made from.
  void commit_durably();

 private:
  void create_hidden();

  Path path_;
  Path temporary_;       // Its hidden name, while it has one.
  int descriptor_ = -1;  // With KeepOpen, until it is committed.
};

/// All of a file. Throws InputError.
std::string read_bytes(const Path& path);

/// Writes a file whole, or not at all. Throws OutputError.
void write_bytes(const Path& path, std::string_view bytes);

/// Whether anything has the name. A link that leads nowhere does, and is reported when it is read.
bool is_present(const Path& path);

/// Returns work(). An InputError of its that names no file is given this one.
template <class Work>
auto with_file_context(const Path& input, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    if (error.names_file()) {
      throw;
    }
    throw InputError(input, error.what());
  }
}

/// One spelling for each entry of a folder. If the entry is a link, it is not followed.
Path entry_name(const Path& path);

/// Throws OutputError, unless the file is gone afterwards.
void remove_file(const Path& path);

/// Removes every OutputFile that is not yet committed, and blocks all later ones for good. It is
/// for a process about to die of a signal: call it from an ordinary thread, not from a handler.
void abandon_outputs();

}  // namespace stretto
