#include "stretto/formats/fold/fold_outputs.hpp"

#include <utility>

#include "stretto/formats/dedisp/dedispersed_files.hpp"

namespace stretto {
namespace {

class FileSink final : public FoldSink {
 public:
  FileSink(const Resources& resources, const FoldInput& input,
           std::span<const NamedFoldTarget> targets, FoldPlots plots, const WarningHandler& warn)
      : resources_(resources),
        input_(input),
        targets_(targets),
        plots_(plots),
        warn_(warn),
        figures_(targets.size()) {
    files_.results.resize(targets.size());
    for (const NamedFoldTarget& target : targets) {
      outputs_.push_back({{target.pfd_name(), FileKind::other_output},
                          {target.pfd_name() + ".bestprof", FileKind::other_output}});
    }
  }

  void write(Index target, const SearchedFold& fold) override {
    const FoldRecord record{
        fold,       input_.file_name,     targets_[target].name, targets_[target].pfd_name(),
        input_.inf, targets_[target].page};
    resources_.monitor.time("write", [&] {
      Outputs& own = outputs_[target];
      own.pfd.write(format_pfd(record));
      own.bestprof.write(format_bestprof(record));
      discard_plot(record.pfd_name + ".png");
      discard_plot(record.pfd_name + ".ps");
      // Timing programs would take an earlier fold's polycos for this one's.
      if (const std::string& polycos = targets_[target].polycos; polycos.empty()) {
        remove_file(record.pfd_name + ".polycos", FileKind::other_output);
      } else {
        write_bytes(record.pfd_name + ".polycos", FileKind::other_output, polycos);
      }
      OutputFile::commit_together({&own.pfd, &own.bestprof});
    });
    files_.results[target].emplace<FoldResult>(fold.result()).pfd = record.pfd_name;
    if (plots_.png || plots_.postscript) {
      figures_[target] = fold_figure(record);
    }
  }

  void fail(Index target, const std::exception_ptr& error) override {
    files_.results[target] = error;
  }

  void finish_reading(const RemovedSamples& removed) override {
    ++files_.readings;
    files_.removed = removed;
    resources_.monitor.time("plot", [&] { plot(); });
    figures_.assign(targets_.size(), std::nullopt);
  }

  FoldedFiles take() { return std::move(files_); }

 private:
  /// They are created before the work, to detect a name that is taken or that another run writes.
  struct Outputs {
    OutputFile pfd;
    OutputFile bestprof;
  };

  void plot() {
    std::vector<FigureFile> files;
    std::vector<std::string*> names;  // [file]: the result member to get its path, or null.
    for (std::size_t i = 0; i < figures_.size(); ++i) {
      if (figures_[i] && plots_.png) {
        files.push_back({*figures_[i], targets_[i].pfd_name() + ".png"});
        names.push_back(&std::get<FoldResult>(files_.results[i]).plot);
      }
      if (figures_[i] && plots_.postscript) {
        files.push_back({*figures_[i], targets_[i].pfd_name() + ".ps"});
        names.push_back(nullptr);
      }
    }
    const std::vector<bool> saved = save_figures(files, resources_.threads, warn_);
    for (std::size_t i = 0; i < files.size(); ++i) {
      if (saved[i] && names[i] != nullptr) {
        *names[i] = files[i].path;
      }
    }
  }

  const Resources& resources_;
  const FoldInput& input_;
  std::span<const NamedFoldTarget> targets_;
  FoldPlots plots_;
  const WarningHandler& warn_;
  std::vector<std::optional<Figure>> figures_;  // [target]: the pages that are still to be drawn.
  std::vector<Outputs> outputs_;                // [target]
  FoldedFiles files_;
};

}  // namespace

FoldInput::FoldInput(const RawData& raw, const CleaningPlan* cleaning,
                     std::optional<BarycentricTrack> track)
    : inf(describe_raw(raw)),
      data{{raw, cleaning}, inf.observation.start, inf.observation.barycentric, std::move(track)},
      file_name(raw.path().filename()) {}

FoldInput::FoldInput(const RawSource& series, Inf series_inf, const Path& path,
                     std::optional<BarycentricTrack> track)
    : inf(std::move(series_inf)),
      data{{series}, inf.observation.start, inf.observation.barycentric, std::move(track)},
      file_name(path.filename()) {
  inf.samples = series.shape().spectra;
}

FoldedFiles fold_to_files(const Resources& resources, const FoldInput& input,
                          std::span<const NamedFoldTarget> targets, const FoldSettings& settings,
                          FoldPlots plots, const WarningHandler& warn) {
  FileSink sink(resources, input, targets, plots, warn);
  fold_targets(resources, input.data, std::vector<FoldTarget>(targets.begin(), targets.end()),
               settings, sink);
  return sink.take();
}

Index fold_output_bytes(const RawShape& shape) {
  constexpr Index kTextBytes = 2048;  // The names, and the head of the .bestprof.
  constexpr Index kBinLineBytes = 20;
  constexpr Index kPngBytes = 300'000;
  const FoldSettings settings;
  const FoldGeometry geometry = choose_geometry(shape, settings, 0.0);
  const FoldSpec spec{.spin = {1.0}, .bins = FoldSettings::kDefaultBins};
  return pfd_bytes(geometry.subints, geometry.subbands, spec.bins,
                   FoldGrid(geometry, spec, settings.grid)) +
         kTextBytes + spec.bins * kBinLineBytes + kPngBytes;
}

}  // namespace stretto
