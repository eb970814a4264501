// Saving figures: each is drawn in memory, and written like any other output.

#include "plot/figure_page.hpp"
#include "stretto/base/parallel.hpp"

namespace stretto {
namespace {

PageFormat format_of(const Path& path) {
  return path.extension() == ".ps"    ? PageFormat::postscript
         : path.extension() == ".eps" ? PageFormat::eps
                                      : PageFormat::png;
}

/// Returns the warning to give, which is empty if the page was written.
std::string try_to_save(const FigureFile& file) {
  try {
    write_bytes(file.path, FileKind::plot, draw_page(file.figure, format_of(file.path)));
    return {};
  } catch (const std::runtime_error& error) {
    const std::string named = file.path.string() + ": ";
    const std::string cause = error.what();
    return named + "not plotted: " + cause.substr(cause.starts_with(named) ? named.size() : 0);
  }
}

}  // namespace

#ifdef STRETTO_HAS_CAIRO

bool can_plot() {
  return true;
}

#else

bool can_plot() {
  return false;
}

std::string draw_page(const Figure& /*figure*/, PageFormat /*format*/) {
  throw OutputError("this build has no plotting library (Cairo)");
}

#endif

std::vector<bool> save_figures(const std::vector<FigureFile>& files, int threads,
                               const WarningHandler& warn) {
  std::vector<std::string> warnings(files.size());
  parallel_for(std::ssize(files), threads, [&](Index i) { warnings[i] = try_to_save(files[i]); });
  std::vector<bool> saved;
  for (const std::string& warning : warnings) {
    saved.push_back(warning.empty());
    if (!warning.empty()) {
      warn(warning);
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
    return;  // The file is not a plot, or cannot be removed. Saving the new plot reports that.
  }
}

}  // namespace stretto
