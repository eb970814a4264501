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
  simulated_psrfits,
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
  dm_script,
  orbit_bank,
  survey,
  benchmark_json,
  plot,
  /// Any other output whose suffix the tool chooses, such as a .mask or a .pfd. If the user chooses
  /// the whole name, the output needs its own kind and an entry in file_signatures.cpp.
  other_output,
};

/// How a simulated filterbank begins: a SIGPROC header whose first key is rawdatafile = "fakepsr".
inline constexpr std::string_view kSimulatedFilterbankStart{
    "\x0c\0\0\0HEADER_START\x0b\0\0\0rawdatafile\x07\0\0\0fakepsr", 42};

/// The first card of simulated PSRFITS.
inline constexpr std::string_view kSimulatedPsrfitsCard =
    "SIMPLE  =                    T / made by fakepsr";

/// Changes when a file is rewritten, or when another file takes its name.
struct FileVersion {
  std::uint64_t inode = 0;
  Index bytes = 0;
  Index modified_s = 0;
  Index modified_ns = 0;

  bool operator==(const FileVersion&) const = default;
};

/// A regular file that any thread can read at any position. A read fails if the file has changed
/// since it was opened. Throws InputError.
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
  /// For system calls that this class does not wrap. The caller must not close it.
  int descriptor() const { return descriptor_; }

  /// Fills `bytes`, or throws.
  void read(Index offset, std::span<std::byte> bytes) const;
  /// Returns the first `count` bytes, or the whole file if it is shorter.
  std::string first_bytes(Index count) const;

 private:
  void check_is(const FileVersion& expected) const;

  Path path_;
  int descriptor_ = -1;
  FileVersion version_;
};

/// Throws OutputError if `path` is an existing file that an output of this kind must not replace.
/// It may replace an empty file, or a whole or damaged file of the same kind. Every writer calls
/// this. Call it directly to fail early if the output is only created after the work.
void check_replaceable(const Path& path, FileKind kind);

/// A file that appears whole or not at all. It is written under a hidden name in the same folder,
/// and removed unless it is committed. It holds no descriptor between calls, so a process can have
/// thousands. Create it before the work: commit() then fails if another run has written the same
/// name in the meantime. Throws OutputError.
class OutputFile {
 public:
  /// Selects a file that stays open. It suits many small writes and can be read back. Where the
  /// file system allows, it has no name until commit(), so even SIGKILL leaves nothing.
  struct KeepOpen {};

  OutputFile(Path path, FileKind kind);
  OutputFile(Path path, FileKind kind, KeepOpen);
  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&&) = delete;
  ~OutputFile();

  const Path& path() const { return path_; }

  /// Several threads may write at once, to different places.
  void write(Index offset, std::span<const std::byte> bytes) const;
  /// Writes `text` at offset 0.
  void write(std::string_view text) const;

  // These two need KeepOpen.
  /// Allocates the space now, if the file system can, so that a full disk shows before the work.
  void reserve(Index bytes) const;
  void read(Index offset, std::span<std::byte> bytes) const;

  /// Gives the file its final name, replacing any file that was there when this one was created.
  /// Throws if another run has since written different bytes there.
  void commit();
  /// Commits the files of one result, in order. If two runs commit different results under the same
  /// names at once, at least one of them throws.
  static void commit_together(const std::vector<OutputFile*>& files);
  /// As commit(), and returns only once the content and the name would outlast a power cut. Call
  /// this before removing what the file was made from.
  void commit_durably();
  /// Commits durably, or returns false if the path exists. If several processes try at once, on any
  /// nodes, exactly one succeeds.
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
  void check_no_conflict();

  Path path_;
  Path hidden_;                          // Empty while the file has no hidden name.
  int descriptor_ = -1;                  // Open only with KeepOpen, until the commit.
  std::optional<FileVersion> expected_;  // The file expected at `path_`, if any.
};

/// Reads a whole file. Throws InputError.
std::string read_bytes(const Path& path, Index max_bytes = kGibibyte);

/// Writes a file whole or not at all. Among concurrent runs, the last wins. Throws OutputError.
void write_bytes(const Path& path, FileKind kind, std::string_view bytes);

/// Whether the path exists. A dangling link counts, so that reading it reports an error.
bool is_present(const Path& path);

/// Returns work(). If that throws an InputError that names no file, `input` is added to it.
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

/// The path with its folder made canonical, for comparing paths. A final link is not followed.
Path entry_name(const Path& path);

/// Removes the file, if there is one and check_replaceable() allows it. Throws OutputError.
void remove_file(const Path& path, FileKind kind);

/// Removes every uncommitted OutputFile, and blocks all later ones for ever. A process that is
/// about to exit on a signal calls this from an ordinary thread, not from the signal handler.
void abandon_outputs();

}  // namespace stretto
