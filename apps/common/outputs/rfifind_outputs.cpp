#include "common/outputs/rfifind_outputs.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stretto/formats/dedisp/dedispersed_files.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "stretto/formats/rfi/rfi_figure.hpp"

namespace stretto {
namespace {

/// Scripts take a missing or empty .ps for a failed run.
constexpr std::string_view kPageWithoutPlot =
    "%!PS\n/Helvetica findfont 14 scalefont setfont 72 720 moveto\n"
    "(rfifind made its mask, but no plot of it.) show showpage\n";

Inf describe_with_gaps(const RawData& raw, const std::string& name) {
  Inf inf = describe_raw(raw);
  inf.recorded = raw.shape().recorded();
  inf.name = name;
  return inf;
}

}  // namespace

Path rfifind_path(const std::string& root, const char* suffix) {
  return root + "_rfifind" + suffix;
}

RfifindOutputs::RfifindOutputs(std::string root, const RawData& raw)
    : root_(std::move(root)),
      raw_(raw),
      inf_(rfifind_path(root_, ".inf")),
      statistics_(rfifind_path(root_, ".stats")),
      flags_(rfifind_path(root_, ".bytemask")),
      periodicities_(rfifind_path(root_, ".rfi")),
      mask_(rfifind_path(root_, ".mask")) {
  inf_.write(format_inf(describe_with_gaps(raw, rfifind_path(root_, ""))));
}

void RfifindOutputs::commit(const Findings& findings) {
  statistics_.write(format_statistics(findings.statistics));
  flags_.write(0, std::as_bytes(std::span(findings.flagging.flags)));
  periodicities_.write(format_no_periodicities(findings.mask));
  mask_.write(format_mask(findings.mask));
  for (OutputFile* file : {&inf_, &statistics_, &flags_, &periodicities_, &mask_}) {
    file->commit();
  }
}

void RfifindOutputs::plot(const Findings& findings, const WarningHandler& warn) const {
  const Path png = rfifind_path(root_, ".png");
  const Path postscript = rfifind_path(root_, ".ps");
  discard_plot(png);
  try {
    write_bytes(postscript, kPageWithoutPlot);
  } catch (const OutputError& error) {
    warn(error.what());
  }
  const Figure figure = rfi_figure(raw_.path().filename(), raw_.observation(), raw_.shape(),
                                   findings.statistics, findings.flagging, findings.mask);
  save_figure(figure, png, warn);
  save_figure(figure, postscript, warn);
}

void print_summary(const Findings& findings, Console& console) {
  const auto& flags = findings.flagging.flags;
  const RfiMask& mask = findings.mask;
  const Index all = std::ssize(flags);
  const Index good = std::ranges::count(flags, 0);
  const Index padded =
      std::ranges::count_if(flags, [](int cell) { return (cell & kPaddingCell) != 0; });
  const auto line = [all](const char* kind, Index count) {
    return fmt::format("  Number of {} intervals:  {:7}  ({:6.3f}%)\n", kind, count,
                       100.0 * static_cast<double>(count) / static_cast<double>(all));
  };
  console.print(fmt::format(
      "Total number of intervals in the data:  {}\n\n{}{}{}\n"
      "Channels masked whole:   {} of {} ({} dead)\nIntervals masked whole:  {} of {}\n",
      all, line("padded", padded), line(" good ", good), line(" bad  ", all - good - padded),
      mask.whole_channels.size(), mask.grid.channels, findings.flagging.dead_channels.size(),
      mask.whole_intervals.size(), mask.grid.intervals));
  if (padded == all) {
    console.warn(
        fmt::format("nothing was tested: the data hold no whole interval of {:g} s; "
                    "shorten it with -time or -blocks",
                    mask.interval_s));
  } else if (good == 0) {
    console.warn("every cell that was tested is masked");
  }
}

}  // namespace stretto
