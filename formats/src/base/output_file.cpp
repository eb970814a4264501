#include <fcntl.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <set>
#include <utility>

#include "base/part_files.hpp"
#include "base/system_calls.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {
namespace {

constexpr const char* kOwnDescriptors = "/proc/self/fd";

/// This process's hidden files. They are created, renamed and removed under the lock, so
/// abandon_outputs() misses none.
struct HiddenFiles {
  std::mutex mutex;
  std::set<Path> paths;
  std::set<Path> tidied_folders;
};

HiddenFiles& hidden_files() {
  // Never destroyed: a signal may arrive while the process exits.
  static auto* const instance = new HiddenFiles;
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

Path folder_of(const Path& path) {
  return path.has_parent_path() ? path.parent_path() : ".";
}

void check_flushed(const Path& path, int failure) {
  if (failure != 0) {
    throw OutputError(path, "cannot flush to the disk: " + describe_errno(failure));
  }
}

void flush_name(const Path& path) {
  check_flushed(path, with_open(folder_of(path), O_RDONLY | O_DIRECTORY, flush));
}

void tidy_once(const Path& folder) {
  HiddenFiles& all = hidden_files();
  std::unique_lock lock(all.mutex);
  if (all.tidied_folders.insert(folder).second) {
    lock.unlock();
    remove_abandoned_parts(folder);
  }
}

/// The version of the file now at `path`. Links are not followed, since a commit replaces the link.
std::optional<FileVersion> version_at(const Path& path) {
  struct stat status {};
  return ::lstat(path.c_str(), &status) == 0 ? std::optional(version_of(status)) : std::nullopt;
}

bool have_same_bytes(const Path& first, const Path& second) try {
  const InputFile a(first);
  const InputFile b(second);
  std::vector<std::byte> piece_a;
  std::vector<std::byte> piece_b;
  for (Index at = 0; a.size() == b.size() && at < a.size() && piece_a == piece_b; at += kMebibyte) {
    piece_a.resize(std::min(kMebibyte, a.size() - at));
    piece_b.resize(piece_a.size());
    a.read(at, piece_a);
    b.read(at, piece_b);
  }
  return a.size() == b.size() && piece_a == piece_b;
} catch (const InputError&) {
  return false;
}

[[noreturn]] void refuse_conflict(const Path& path) {
  throw OutputError(path, "was written by another run at the same time; give each its own name");
}

/// Renames a file unless the new name is taken. Returns 0, or the errno of the failure.
int rename_unless_present(const Path& from, const Path& to) {
  if (::renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) {
    return 0;
  }
  // NFS lacks that flag, but link() is atomic there too. If the server's reply is lost, link() can
  // report a failure although it succeeded, so the count of links is checked as well.
  const int failure = ::link(from.c_str(), to.c_str()) == 0 ? 0 : errno;
  struct stat status {};
  if (failure == 0 || (::stat(from.c_str(), &status) == 0 && status.st_nlink == 2)) {
    ::unlink(from.c_str());
    return 0;
  }
  if (failure == EEXIST || is_present(to)) {
    return EEXIST;
  }
  // A file system without hard links, such as a mounted object store, has no atomic way.
  return ::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

}  // namespace

OutputFile::OutputFile(Path path, FileKind kind) : path_(std::move(path)) {
  prepare(kind);
  create_hidden();
  ::close(std::exchange(descriptor_, -1));
}

OutputFile::OutputFile(Path path, FileKind kind, KeepOpen) : path_(std::move(path)) {
  prepare(kind);
  // A file without a name can be given one only through /proc.
  if (::access(kOwnDescriptors, X_OK) == 0) {
    descriptor_ = ::open(folder_of(path_).c_str(), O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
  }
  if (descriptor_ < 0) {
    create_hidden();
  }
}

void OutputFile::prepare(FileKind kind) {
  expected_ = version_at(path_);
  check_replaceable(path_, kind);
  tidy_once(folder_of(path_));
}

void OutputFile::create_hidden() {
  HiddenFiles& all = hidden_files();
  const std::lock_guard lock(all.mutex);
  const Path name = path_.parent_path() / new_part_name();
  descriptor_ = ::open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) {
    throw OutputError(path_, "cannot create: " + describe_errno());
  }
  all.paths.insert(hidden_ = name);
}

OutputFile::OutputFile(OutputFile&& other) noexcept
    : path_(std::move(other.path_)),
      hidden_(std::exchange(other.hidden_, {})),
      descriptor_(std::exchange(other.descriptor_, -1)),
      expected_(other.expected_) {}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) {
    ::close(descriptor_);
  }
  discard();
}

void OutputFile::discard() {
  if (!hidden_.empty()) {
    HiddenFiles& all = hidden_files();
    const std::lock_guard lock(all.mutex);
    ::unlink(hidden_.c_str());
    all.paths.erase(std::exchange(hidden_, {}));
  }
}

void OutputFile::write(Index offset, std::span<const std::byte> bytes) const {
  require(descriptor_ >= 0 || !hidden_.empty(), "an output is written before it is committed");
  const auto put = [&](int descriptor) { return write_all(descriptor, offset, bytes); };
  const int failure = descriptor_ >= 0 ? put(descriptor_) : with_open(hidden_, O_WRONLY, put);
  if (failure != 0) {
    throw OutputError(path_, "cannot write: " + describe_errno(failure));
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
    const std::string cause = describe_errno();
    throw OutputError(path_, fmt::format("cannot write {} bytes: {}", bytes, cause));
  }
}

void OutputFile::read(Index offset, std::span<std::byte> bytes) const {
  require(descriptor_ >= 0, "only an output that is kept open is read back");
  if (read_at<OutputError>(descriptor_, path_, offset, bytes) < std::ssize(bytes)) {
    throw OutputError(path_, "ends unexpectedly");
  }
}

void OutputFile::flush_content() const {
  check_flushed(path_, descriptor_ >= 0 ? flush(descriptor_) : with_open(hidden_, O_WRONLY, flush));
}

/// Only rename() can replace a file in one step, so a file without a name takes a hidden one first.
void OutputFile::close_under_hidden_name() {
  require(descriptor_ >= 0 || !hidden_.empty(), "an output is committed once");
  if (hidden_.empty()) {
    HiddenFiles& all = hidden_files();
    const std::lock_guard lock(all.mutex);
    const Path name = path_.parent_path() / new_part_name();
    const std::string self = fmt::format("{}/{}", kOwnDescriptors, descriptor_);
    if (::linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      throw OutputError(path_, "cannot put in place: " + describe_errno());
    }
    all.paths.insert(hidden_ = name);
  }
  if (descriptor_ >= 0 && ::close(std::exchange(descriptor_, -1)) != 0) {
    throw OutputError(path_, "cannot write: " + describe_errno());
  }
}

bool OutputFile::take_free_name() {
  HiddenFiles& all = hidden_files();
  const std::lock_guard lock(all.mutex);
  const int failure = rename_unless_present(hidden_, path_);
  if (failure == 0) {
    all.paths.erase(std::exchange(hidden_, {}));
  } else if (failure != EEXIST) {
    throw OutputError(path_, "cannot put in place: " + describe_errno(failure));
  }
  return failure == 0;
}

void OutputFile::take_name() {
  HiddenFiles& all = hidden_files();
  const std::lock_guard lock(all.mutex);
  if (::rename(hidden_.c_str(), path_.c_str()) != 0) {
    throw OutputError(path_, "cannot put in place: " + describe_errno());
  }
  all.paths.erase(std::exchange(hidden_, {}));
}

/// Throws if another run has written this path. Jobs with overlapping DM ranges write some files
/// twice with the same bytes. That is no conflict: the other job's file stays, and ours is dropped.
void OutputFile::check_no_conflict() {
  const std::optional<FileVersion> found = version_at(path_);
  if (found && found != expected_) {
    if (hidden_.empty() || !have_same_bytes(hidden_, path_)) {
      refuse_conflict(path_);
    }
    discard();
  }
  expected_ = found;
}

void OutputFile::commit() {
  commit_together({this});
}

// This needs no locks. If another run has already committed, the first loop throws before anything
// changes. If two runs commit at once, only one can take a free name. Both can replace an old file,
// but then the last loop of the earlier run finds that its file is gone.
void OutputFile::commit_together(const std::vector<OutputFile*>& files) {
  for (OutputFile* file : files) {
    file->close_under_hidden_name();
    file->check_no_conflict();
  }
  for (OutputFile* file : files) {
    if (file->hidden_.empty()) {
      continue;  // Another run's file has the same bytes.
    }
    // Once the file has its name, another run may already have replaced it.
    const std::optional<FileVersion> own = version_at(file->hidden_);
    if (file->expected_ || !file->take_free_name()) {
      file->check_no_conflict();
      if (file->hidden_.empty()) {
        continue;
      }
      file->take_name();
    }
    file->expected_ = own;
  }
  for (OutputFile* file : files) {
    file->check_no_conflict();
  }
}

void OutputFile::commit_durably() {
  flush_content();
  commit();
  flush_name(path_);
}

bool OutputFile::commit_unless_present() {
  flush_content();
  close_under_hidden_name();
  if (!take_free_name()) {
    return false;
  }
  flush_name(path_);
  return true;
}

void write_bytes(const Path& path, FileKind kind, std::string_view bytes) {
  OutputFile file(path, kind, OutputFile::KeepOpen{});
  file.write(bytes);
  file.close_under_hidden_name();
  file.take_name();
}

void remove_file(const Path& path, FileKind kind) {
  check_replaceable(path, kind);
  if (::unlink(path.c_str()) != 0 && errno != ENOENT) {
    throw OutputError(path, "cannot remove: " + describe_errno());
  }
}

void abandon_outputs() {
  HiddenFiles& all = hidden_files();
  all.mutex.lock();
  for (const Path& path : all.paths) {
    ::unlink(path.c_str());
  }
}

}  // namespace stretto
