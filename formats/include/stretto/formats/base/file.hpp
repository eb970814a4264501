// Reading and writing bytes. Every failure names the file and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/base/types.hpp"

namespace stretto {

using Path = std::filesystem::path;

/// What a file holds.
enum class FileKind {
  unknown,
  sigproc,
  fits,
  simulated_filterbank,
  time_series,
  spectrum,
  inf,
  accel_text,
  cand,
  txtcand,
  accel_json,
  sifted_list,
  sift_json,
  dm_plan,
  benchmark_json,
  plot,
  /// Any other output whose suffix the tool chooses, such as a .mask or a .pfd. An output whose
  /// whole name the user chooses needs a kind of its own, with a row in file_signatures.cpp.
  other_output,
};

/// How a simulated filterbank begins: a SIGPROC header whose first key is rawdatafile = "fakepsr".
inline constexpr std::string_view kSimulatedFilterbankStart{
    "\x0c\0\0\0HEADER_START\x0b\0\0\0rawdatafile\x07\0\0\0fakepsr", 42};

/// Changes when a file is rewritten, or when another file takes its name.
struct FileVersion {
  std::uint64_t inode = 0;
  Index bytes = 0;
  Index modified_s = 0;
  Index modified_ns = 0;

  bool operator==(const FileVersion&) const = default;
};

/// A regular file, open for reading at any position from any thread. All that it reads comes from
/// one version of the file. Throws InputError.
class InputFile {
 public:
  explicit InputFile(Path path);
  /// Opens a file again, and throws unless it is still the version that was opened before.
  InputFile(Path path, const FileVersion& expected);
  InputFile(InputFile&& other) noexcept;
  InputFile& operator=(InputFile&&) = delete;
  ~InputFile();

  const Path& path() const { return path_; }
  Index size() const { return version_.bytes; }
  const FileVersion& version() const { return version_; }
  /// For system calls that this class does not wrap. It stays this object's to close.
  int descriptor() const { return descriptor_; }

  /// Fills `bytes`, or throws.
  void read(Index offset, std::span<std::byte> bytes) const;
  /// Fewer, if the file is shorter.
  std::string first_bytes(Index count) const;

 private:
  void check_is(const FileVersion& expected) const;

  Path path_;
  int descriptor_ = -1;
  FileVersion version_;
};

/// Throws OutputError unless a file of this kind may take the name. It may if the name is free, or
/// belongs to a file that is empty, of the same kind, or a damaged file of that kind. Every writer
/// calls this. Call it directly to refuse before the work an output that is created after it.
void check_replaceable(const Path& path, FileKind kind);

/// A file that appears whole or not at all. It is written under a hidden name beside its own, and
/// removed unless it is committed. It holds no descriptor between calls, so a process can have
/// thousands. Create it before the work: it is refused if another run writes the same name between
/// its creation and its commit. Throws OutputError.
class OutputFile {
 public:
  /// Chooses a file that does hold a descriptor. It suits many small writes, can be read back and,
  /// where the file system allows, has no name until commit(), so even SIGKILL leaves nothing.
  struct KeepOpen {};

  OutputFile(Path path, FileKind kind);
  OutputFile(Path path, FileKind kind, KeepOpen);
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

  /// Gives the file its name, in place of the file that had it when this one was created. Throws if
  /// another run has since written other bytes there.
  void commit();
  /// Commits in order the files of one result. Of two runs that commit different results under the
  /// same names at once, at least one throws.
  static void commit_together(const std::vector<OutputFile*>& files);
  /// As commit(), and returns only once the content and the name would outlast a power cut. Call
  /// this before removing what the file was made from.
  void commit_durably();
  /// Commits durably, or returns false if anything has the name. Of all the processes that try at
  /// once, on any nodes, one succeeds.
  [[nodiscard]] bool commit_unless_present();

 private:
  friend void write_bytes(const Path& path, FileKind kind, std::string_view bytes);

  void prepare(FileKind kind);
  void create_hidden();
  void discard();
  void flush_content() const;
  void close_under_hidden_name();
  bool take_free_name();
  void take_name();
  void check_uncontested();

  Path path_;
  Path hidden_;                        // Its hidden name, while it has one.
  int descriptor_ = -1;                // With KeepOpen, until it is committed.
  std::optional<FileVersion> holder_;  // The file that is expected to have the name, if any.
};

/// All of a file. Throws InputError.
std::string read_bytes(const Path& path, Index max_bytes = kGibibyte);

/// Writes a file whole, or not at all. Of several runs that write it at once, the last wins. Throws
/// OutputError.
void write_bytes(const Path& path, FileKind kind, std::string_view bytes);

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

/// Removes a file that one of this kind could replace. Throws OutputError, unless the file is gone
/// afterwards.
void remove_file(const Path& path, FileKind kind);

/// Removes every OutputFile that is not yet committed, and blocks all later ones for good. It is
/// for a process about to die of a signal: call it from an ordinary thread, not from a handler.
void abandon_outputs();

}  // namespace stretto
