#include "stretto/formats/beam/beam_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>

#include "candidates/candidate_scatter.hpp"
#include "plot/html.hpp"
#include "stretto/formats/candidates/evidence_text.hpp"
#include "stretto/formats/single_pulse/pulse_files.hpp"

namespace stretto {
namespace {

constexpr std::size_t kMaxRows = 1000;
constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
constexpr double kMinShownCount = 1e-9;
constexpr const char* kInterference = "near DM 0: interference?";

constexpr std::array<html::Column, 9> kSearchColumns = {{
    {"#", "Rank"},
    {"Period (ms)", "The mean over the observation"},
    {"DM", "The fold's, or else the trial at which it is strongest, in pc/cm\u00b3"},
    {"Sigma", "Sifting's significance, for a single trial"},
    {"Accel. (m/s\u00b2)", "Positive for a rising frequency"},
    {"z", "The Fourier bins by which the fundamental drifts"},
    {"Harm.", "The number of harmonics summed"},
    {"Noise count", "How many candidates this strong the whole search would find in noise"},
    {"Hits", "The number of DMs at which it was found"},
}};
constexpr std::array<html::Column, 5> kFoldColumns = {{
    {"DM error", "One standard deviation"},
    {"Fold S/N", "That of a matched filter"},
    {"Duty (%)", "The width of the pulse"},
    {"Band (%)", "How much of the band it fills. Scintillation leaves about 50"},
    {"Time (%)", "How much of the observation it fills"},
}};
constexpr std::array<html::Column, 4> kSetAsideColumns = {{
    {"Period (ms)", "The mean over the observation"},
    {"DM", "The fold's, or else the trial at which it is strongest, in pc/cm\u00b3"},
    {"Sigma", "Sifting's significance, for a single trial"},
    {"Reason", "Why it is not listed"},
}};
constexpr html::Column kNotesColumn = {"Notes", "Known pulsars sort first"};

constexpr std::array<html::Column, 9> kPulseColumns = {{
    {"#", "Rank"},
    {"Time (s)", "From the start, at the highest frequency"},
    {"DM", "Where it is strongest, in pc/cm\u00b3"},
    {"S/N", "That of the best boxcar, in the part of the band that it fills"},
    {"Width (ms)", "That of the best boxcar"},
    {"Band", "The share of the band that it fills"},
    {"In noise", "How many as strong noise would give"},
    {"Source", "Bursts at one DM share a number"},
    {"Notes", "Interference sorts last"},
}};

std::string noise_field(double count) {
  return count < kMinShownCount ? html::field(fmt::format("&lt; {:g}", kMinShownCount), count)
                                : html::number_field(count, count < 10.0 ? "{:.2g}" : "{:.0f}");
}

std::string pulse_summary(const Candidate& candidate) {
  return fmt::format("S/N {:.1f} at DM {:.2f} and {:.3f} s", candidate.pulse().peak.snr,
                     candidate.pulse().peak.dm, candidate.pulse().peak.time_s);
}

std::string pulse_row(std::size_t position, const Candidate& candidate, bool has_plot) {
  using html::number_field;
  const auto rank = static_cast<double>(position + 1);
  std::string text = "<tr>";
  text += has_plot ? html::field(fmt::format("<a href=\"#pulse-{0}\">{0}</a>", rank), rank)
                   : number_field(rank, "{}");
  text += number_field(candidate.pulse().peak.time_s, "{:.4f}");
  text += number_field(candidate.pulse().peak.dm, "{:.2f}");
  text += number_field(candidate.pulse().peak.snr, "{:.1f}");
  text += number_field(1000.0 * candidate.pulse().peak.width_s, "{:.3f}");
  text += number_field(candidate.pulse().evidence.value().band_fraction, "{:.2f}");
  text += noise_field(candidate.scores.expected_noise.value());
  const int source = candidate.pulse().source;
  text += html::field(source > 0 ? std::to_string(source) : "", source);
  text += html::field(explain_pulse(candidate), is_interference(candidate) ? 1.0 : 0.0);
  return text + "</tr>\n";
}

std::string describe_source(std::size_t position, const BurstSource& source) {
  std::string text = fmt::format("<p>Source {}: {} {} at DM {:.1f}", position + 1, source.bursts,
                                 source.bursts == 1 ? "burst" : "bursts", source.dm);
  if (source.pulsar) {
    text += fmt::format(", from the pulsar that is candidate {}", *source.pulsar + 1);
  } else if (source.period) {
    text += fmt::format(", with a period of {:.6g} s. The chance of that by coincidence is {:.1g}",
                        source.period->period_s, source.period->chance);
  }
  return text + ".</p>\n";
}

std::string fold_fields(const SourceEvidence* evidence) {
  const auto field = [evidence](double SourceEvidence::*member, double factor,
                                std::string_view form) {
    return html::number_field(evidence != nullptr ? factor * (evidence->*member) : kNone, form);
  };
  return field(&SourceEvidence::dm_error, 1.0, "{:.2g}") +
         field(&SourceEvidence::snr, 1.0, "{:.1f}") +
         field(&SourceEvidence::duty_cycle, 100.0, "{:.1f}") +
         field(&SourceEvidence::band_fraction, 100.0, "{:.0f}") +
         field(&SourceEvidence::time_fraction, 100.0, "{:.0f}");
}

/// `owner` is the source that a harmonic belongs to.
std::string set_aside_row(const Candidate& candidate, const Candidate* owner) {
  const double period_s = candidate.best_phase().period_s();
  std::string reason = "interference: it is strongest near DM 0, and was not folded";
  if (owner != nullptr) {
    const double owner_s = owner->best_phase().period_s();
    reason = fmt::format(
        "a harmonic or sidelobe of {:.6f} ms at DM {:.2f}, at {:.4g} times its frequency",
        1000.0 * owner_s, owner->best_dm(), owner_s / period_s);
  } else if (candidate.evidence) {
    reason = explain(*candidate.evidence);
  }
  return fmt::format("<tr>{}{}{}{}</tr>\n", html::number_field(1000.0 * period_s, "{:.6f}"),
                     html::number_field(candidate.best_dm(), "{:.2f}"),
                     html::number_field(candidate.scores.single_trial_sigma, "{:.1f}"),
                     html::field(html::escape(reason), static_cast<double>(candidate.verdict)));
}

class ReportWriter {
 public:
  ReportWriter(const BeamReport& report, const WarningHandler& warn)
      : report_(report),
        list_(report.list),
        kept_(list_.kept()),
        listed_(std::min(kept_.size(), kMaxRows)),
        has_folds_(std::ranges::any_of(
            kept_, [](const Candidate& candidate) { return candidate.fold != nullptr; })),
        warn_(warn) {}

  std::string body() const {
    return fmt::format(
        "<h1>{}</h1>\n<p class=\"lead\">{}</p>\n{}{}"
        "<h2 id=\"candidates\">Candidates</h2>\n{}{}{}"
        "<div class=\"columns\">\n<div><h2 id=\"observation\">Observation</h2>\n{}</div>\n"
        "<div><h2>Search</h2>\n{}</div>\n</div>\n"
        "<h2 id=\"mask\">Interference</h2>\n{}{}{}{}"
        "<h2 id=\"time\">Time by stage</h2>\n{}"
        "<h2 id=\"command\">To reproduce</h2>\n<pre>{}</pre>\n",
        html::escape(report_.title), html::escape(headline() + pulse_headline()), cautions(),
        navigation(), candidate_scatter_html(list_, listed_), table(), set_aside(),
        html::definition_list(report_.observation), html::definition_list(report_.search),
        html::definition_list(report_.cleaning), picture(report_.mask_plot, "The mask"), folds(),
        pulses(), times(), html::escape(report_.command));
  }

 private:
  std::string summary_of(std::size_t position) const {
    const Candidate& candidate = kept_[position];
    const std::string remark = remarks(candidate);
    return fmt::format("{:.6f} ms at DM {}, sigma {:.1f}{}{}",
                       1000.0 * candidate.best_phase().period_s(), describe_dm(candidate, "\u00b1"),
                       candidate.scores.single_trial_sigma, remark.empty() ? "" : "; ", remark);
  }

  std::string headline() const {
    const std::size_t count = kept_.size();
    if (count == 0) {
      return "No periodic candidates.";
    }
    return count == 1 ? fmt::format("One periodic candidate: {}.", summary_of(0))
                      : fmt::format("{} periodic candidates. The first: {}.", count, summary_of(0));
  }

  std::string pulse_headline() const {
    if (!report_.pulses) {
      return {};
    }
    const std::vector<Candidate>& candidates = report_.pulses->candidates;
    const auto best = std::ranges::find_if(candidates, is_dispersed_burst);
    return best == candidates.end()
               ? " No dispersed single pulses."
               : fmt::format(" The strongest single pulse: {}.", pulse_summary(*best));
  }

  std::string cautions() const {
    std::string text;
    for (const std::string& caution : report_.cautions) {
      text += fmt::format("<p class=\"caution\">Caution: {}.</p>\n", html::escape(caution));
    }
    return text;
  }

  std::string navigation() const {
    return fmt::format(
        "<nav><a href=\"#candidates\">Candidates</a> <a href=\"#observation\">Observation</a> "
        "<a href=\"#mask\">Interference</a> {}{}<a href=\"#time\">Time</a> "
        "<a href=\"#command\">Command</a></nav>\n",
        has_folds_ ? "<a href=\"#folds\">Folds</a> " : "",
        report_.pulses ? "<a href=\"#pulses\">Single pulses</a> " : "");
  }

  std::string row(std::size_t position) const {
    using html::number_field;
    const Candidate& candidate = kept_[position];
    const auto& fold = candidate.fold;
    const std::string anchor = candidate_anchor(position);
    const auto rank = static_cast<double>(position + 1);

    std::string text = fold ? "<tr>" : fmt::format("<tr id=\"{}\">", anchor);
    text += fold ? html::field(fmt::format("<a href=\"#{}\">{}</a>", anchor, rank), rank)
                 : number_field(rank, "{}");
    text += number_field(1000.0 * candidate.best_phase().period_s(), "{:.6f}");
    text += number_field(candidate.best_dm(), "{:.2f}");
    text += number_field(candidate.scores.single_trial_sigma, "{:.1f}");
    text += number_field(candidate.best_phase().acceleration_m_s2(), "{:.1f}");
    text += number_field(at_best_phase(candidate).z, "{:.2f}");
    text += number_field(candidate.fourier().harmonics, "{}");
    text += noise_field(candidate.scores.expected_noise.value_or(kNone));
    text += number_field(static_cast<double>(candidate.scores.hits), "{}");
    text += has_folds_ ? fold_fields(candidate.evidence.get()) : "";
    text += html::field(html::escape(remarks(candidate)),
                        candidate.known ? 0.0 : (candidate.near_dm_zero ? 2.0 : 1.0));
    return text + "</tr>\n";
  }

  std::string table() const {
    std::string rows;
    for (std::size_t position = 0; position < listed_; ++position) {
      rows += row(position);
    }
    std::vector<html::Column> columns(kSearchColumns.begin(), kSearchColumns.end());
    if (has_folds_) {
      std::ranges::copy(kFoldColumns, std::back_inserter(columns));
    }
    columns.push_back(kNotesColumn);
    const bool is_cut = listed_ < kept_.size();
    return fmt::format(
        "{}<p class=\"note\">Sifting {}.{} The list is in "
        "<a href=\"candidates.txt\">candidates.txt</a>, "
        "<a href=\"candidates.csv\">.csv</a> and <a href=\"candidates.json\">.json</a>.</p>\n",
        listed_ > 0 ? html::sortable_table(columns, rows) : "", summarise(list_),
        is_cut ? fmt::format(" The first {} are shown.", listed_) : "");
  }

  std::string set_aside() const {
    const auto signals = list_.set_aside();
    const auto shown = std::span(signals).first(std::min(signals.size(), kMaxRows));
    std::string rows;
    for (const Candidate& candidate : shown) {
      const auto is_owner = [&](const Candidate& one) { return one.id == candidate.stronger; };
      const auto kept = std::ranges::find_if(kept_, is_owner);
      const auto other = std::ranges::find_if(signals, is_owner);
      rows += set_aside_row(candidate, kept != kept_.end()
                                           ? &kept->get()
                                           : (other != signals.end() ? &other->get() : nullptr));
    }
    return rows.empty()
               ? rows
               : fmt::format(
                     "<details><summary>Harmonics and interference: {}{}</summary>\n{}</details>\n",
                     signals.size(),
                     shown.size() < signals.size()
                         ? fmt::format(", of which the strongest {} are shown", shown.size())
                         : "",
                     html::sortable_table(kSetAsideColumns, rows));
  }

  std::string folds() const {
    std::string text;
    for (std::size_t position = 0; position < listed_; ++position) {
      if (const auto& fold = kept_[position].get().fold) {
        text += fmt::format(
            "<h3 id=\"{}\">{}. {}</h3>\n<p class=\"note\"><a href=\"{}\">{}</a> &nbsp; "
            "<a href=\"#candidates\">Back to the table</a></p>\n{}",
            candidate_anchor(position), position + 1, html::escape(summary_of(position)),
            html::link_target(fold->pfd), html::escape(fold->pfd),
            picture(fold->plot, fmt::format("The fold of candidate {}", position + 1)));
      }
    }
    return text.empty() ? text : "<h2 id=\"folds\">Folds</h2>\n" + text;
  }

  std::string pulses() const {
    if (!report_.pulses) {
      return {};
    }
    const auto& [candidates, sources, coverage, summary_plot, pages] = *report_.pulses;
    std::string text = fmt::format("<h2 id=\"pulses\">Single pulses</h2>\n<p>{}</p>\n", coverage);
    for (std::size_t i = 0; i < std::min(sources.size(), kMaxRows); ++i) {
      text += describe_source(i, sources[i]);
    }
    text += picture(summary_plot, "All single-pulse events");
    std::string rows;
    for (std::size_t i = 0, shown = 0; i < candidates.size(); ++i) {
      if (candidates[i].pulse().evidence && (shown++ < kMaxRows || pages.contains(i))) {
        rows += pulse_row(i, candidates[i], pages.contains(i));
      }
    }
    text += rows.empty() ? "" : html::sortable_table(kPulseColumns, rows);
    text +=
        "<p class=\"note\">The whole list, with arrival times and the noise, is in "
        "<a href=\"pulses.txt\">pulses.txt</a> and <a href=\"pulses.json\">.json</a>.</p>\n";
    for (const auto& [i, page] : pages) {
      text += fmt::format("<h3 id=\"pulse-{0}\">Pulse {0}. {1}</h3>\n{2}", i + 1,
                          pulse_summary(candidates[i]),
                          picture(page, fmt::format("The waterfall of pulse {}", i + 1)));
    }
    return text;
  }

  std::string times() const {
    double total_s = 0.0;
    for (const StepTime& time : report_.times) {
      total_s += time.seconds;
    }
    std::string rows;
    for (const StepTime& time : report_.times) {
      rows += fmt::format(
          "<tr><td>{}</td><td>{:.2f} s</td><td><span class=\"bar\" style=\"width:{:.1f}%\">"
          "</span></td></tr>\n",
          html::escape(time.step), time.seconds, 100.0 * time.seconds / total_s);
    }
    return fmt::format(
        "<table class=\"times\">\n{}<tr><td>in all</td><td>{:.2f} s</td><td></td></tr>\n</table>\n"
        "<p class=\"note\">Passes are added up over all devices, shards and earlier runs.</p>\n",
        rows, total_s);
  }

  std::string picture(const Path& plot, std::string_view description) const {
    if (plot.empty()) {
      return {};
    }
    try {
      return html::png_image(read_bytes(report_.folder / plot), description);
    } catch (const InputError& error) {
      warn_(fmt::format("{}; the report lacks it", error.what()));
      return {};
    }
  }

  const BeamReport& report_;
  const CandidateList& list_;
  std::vector<std::reference_wrapper<const Candidate>> kept_;
  std::size_t listed_;
  bool has_folds_;
  const WarningHandler& warn_;
};

}  // namespace

std::string remarks(const Candidate& candidate) {
  if (candidate.known) {
    return describe(*candidate.known);
  }
  if (candidate.near_dm_zero) {
    return kInterference;
  }
  const bool is_unresolved = candidate.evidence ? candidate.evidence->nature == Nature::undecided
                                                : candidate.dm_unresolved;
  return is_unresolved ? "DM cannot be told from 0" : "";
}

std::string describe_dm(const Candidate& candidate, std::string_view plus_minus) {
  const auto& evidence = candidate.evidence;
  return evidence && std::isfinite(evidence->dm_error)
             ? fmt::format("{:.2f} {} {:.2f}", evidence->dm, plus_minus,
                           std::max(evidence->dm_error, 0.01))
             : fmt::format("{:.2f}", candidate.best_dm());
}

std::string format_beam_report(const BeamReport& report, const WarningHandler& warn) {
  return html::page(report.title + ": pulsar search", ReportWriter(report, warn).body());
}

}  // namespace stretto
