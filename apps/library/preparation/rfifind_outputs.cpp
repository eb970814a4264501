#include "library/preparation/rfifind_outputs.hpp"

#include "stretto/formats/dedisp/dedispersed_files.hpp"
#include "stretto/formats/rfi/mask_files.hpp"
#include "stretto/formats/rfi/rfi_figure.hpp"

namespace stretto {
namespace {

/// A placeholder page, because scripts treat a missing or empty .ps as a failed run.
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

RfifindOutputs::RfifindOutputs(const std::string& root, const RawData& raw)
    : inf_(rfifind_path(root, ".inf"), FileKind::inf),
      statistics_(rfifind_path(root, ".stats"), FileKind::other_output),
      flags_(rfifind_path(root, ".bytemask"), FileKind::other_output),
      periodicities_(rfifind_path(root, ".rfi"), FileKind::other_output),
      mask_(rfifind_path(root, ".mask"), FileKind::other_output) {
  inf_.write(format_inf(describe_with_gaps(raw, rfifind_path(root, ""))));
}

void RfifindOutputs::commit(const Findings& findings) {
  statistics_.write(format_statistics(findings.statistics));
  flags_.write(0, std::as_bytes(std::span(findings.flagging.flags)));
  periodicities_.write(format_no_periodicities(findings.mask));
  mask_.write(format_mask(findings.mask));
  OutputFile::commit_together({&inf_, &statistics_, &flags_, &periodicities_, &mask_});
}

void plot_mask(const std::string& root, const RawData& raw, const Findings& findings,
               const WarningHandler& warn) {
  const Path png = rfifind_path(root, ".png");
  const Path postscript = rfifind_path(root, ".ps");
  discard_plot(png);
  try {
    write_bytes(postscript, FileKind::plot, kPageWithoutPlot);
  } catch (const OutputError& error) {
    warn(error.what());
  }
  const Figure figure = rfi_figure(raw.path().filename(), raw.observation(), raw.shape(),
                                   findings.statistics, findings.flagging, findings.mask);
  save_figure(figure, png, warn);
  save_figure(figure, postscript, warn);
}

}  // namespace stretto
