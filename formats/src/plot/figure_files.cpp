// Saving figures: each is drawn in a child process and a private folder, checked, and put in place.
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <optional>
#include <system_error>

#include "plot/figure_page.hpp"

namespace stretto {
namespace {

/// giza writes only to files that it names itself, so it is given a folder of its own.
class PrivateFolder {
 public:
  PrivateFolder() : path_(std::filesystem::temp_directory_path() / "stretto-plot-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) {
      throw OutputError(path_, "cannot create: " + std::generic_category().message(errno));
    }
  }
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

bool is_postscript(const Path& path) {
  return path.extension() == ".ps" || path.extension() == ".eps";
}

/// Pages that are being drawn in a private folder. Only one thread may have any.
class Drafts {
 public:
  explicit Drafts(const std::vector<FigureFile>& files) : files_(files) {}

  /// Returns once each child has drawn its share, or has failed to start or to finish.
  void draw_in_children(Index children) {
    std::vector<pid_t> started;
    for (Index child = 0; child < children; ++child) {
      const pid_t process = ::fork();
      if (process == 0) {
        draw_share_and_exit(child, children);
      }
      if (process > 0) {
        started.push_back(process);
      }
    }
    for (const pid_t process : started) {
      int status = 0;
      while (::waitpid(process, &status, 0) < 0 && errno == EINTR) {
      }
      has_crashed_ = has_crashed_ || WIFSIGNALED(status);
    }
  }

  /// Draws the page now if no child has. Throws OutputError.
  std::string take(Index page) const {
    const bool postscript = is_postscript(files_[page].path);
    const Path draft = draft_of(stem(page), page);
    if (!is_present(draft)) {
      if (has_crashed_) {
        throw OutputError("the process that drew it was killed");
      }
      draw(page);
    }
    // giza reports no failure to write.
    std::string bytes = read_bytes(draft);
    if (!bytes.ends_with(postscript ? "%%EOF\n" : "IEND\xAE\x42\x60\x82")) {
      throw OutputError(folder_.path(), "the page was cut short; is the disk full?");
    }
    return bytes;
  }

 private:
  std::string stem(Index page) const { return folder_.path() + "/page" + std::to_string(page); }
  Path draft_of(const std::string& name, Index page) const {
    return name + (is_postscript(files_[page].path) ? ".ps" : ".png");
  }

  /// A page has its name only once it is whole.
  void draw(Index page) const {
    const std::string unfinished = stem(page) + "-unfinished";
    draw_page(files_[page].figure, unfinished, is_postscript(files_[page].path));
    std::filesystem::rename(draft_of(unfinished, page), draft_of(stem(page), page));
  }

  /// It touches nothing but giza and the heap, and runs none of the parent's destructors.
  [[noreturn]] void draw_share_and_exit(Index child, Index children) const {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
    try {
      for (Index page = child; page < std::ssize(files_); page += children) {
        draw(page);
      }
    } catch (...) {
      ::_exit(EXIT_FAILURE);
    }
    ::_exit(EXIT_SUCCESS);
  }

  const std::vector<FigureFile>& files_;
  PrivateFolder folder_;
  bool has_crashed_ = false;
};

void warn_of(const Path& path, const std::runtime_error& error, const WarningHandler& warn) {
  const std::string named = path.string() + ": ";
  const std::string cause = error.what();
  warn(named + "not plotted: " + cause.substr(cause.starts_with(named) ? named.size() : 0));
}

}  // namespace

std::vector<bool> save_figures(const std::vector<FigureFile>& files, int threads,
                               const WarningHandler& warn) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  std::optional<Drafts> drafts;
  std::vector<bool> saved(files.size());
  for (Index page = 0; page < std::ssize(files); ++page) {
    try {
      if (!drafts) {
        const Index children = std::min<Index>(threads, std::ssize(files));
        drafts.emplace(files).draw_in_children(can_plot() ? children : 0);
      }
      write_bytes(files[page].path, FileKind::plot, drafts->take(page));
      saved[page] = true;
    } catch (const std::runtime_error& error) {
      warn_of(files[page].path, error, warn);
    }
  }
  return saved;
}

bool save_figure(const Figure& figure, const Path& path, const WarningHandler& warn) {
  return save_figures({{figure, path}}, 1, warn).front();
}

void discard_plot(const Path& path) {
  try {
    remove_file(path, FileKind::plot);
  } catch (const OutputError&) {
    return;  // Whatever has the name is no plot, or cannot be removed; saving the plot says so.
  }
}

}  // namespace stretto
