// A search-mode PSRFITS file as raw data: the keys and columns of its SUBINT table.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "raw/fits_header.hpp"
#include "raw/psrfits_subints.hpp"
#include "raw/raw_file.hpp"
#include "stretto/formats/base/text.hpp"
#include "stretto/formats/raw/sigproc.hpp"

namespace stretto {
namespace {

constexpr Index kMaxSubints = Index{1} << 26;
constexpr Index kMaxSubintSpectra = std::numeric_limits<int>::max();

std::string usual_telescope_name(const std::string& name) {
  const std::string lower = lower_case(name);
  return lower == "arecibo 305m" ? "Arecibo" : lower == "parkes" ? "Parkes" : name;
}

class PsrfitsParser {
 public:
  PsrfitsParser(const InputFile& input, const RawOverrides& overrides)
      : input_(input), overrides_(overrides), header_(input) {
    info_.path = input.path();
    info_.format = RawFormat::psrfits;
  }

  RawFile parse() && {
    check_mode();
    read_description();
    const double start_days = read_start();
    if (!header_.move_to_table("SUBINT")) {
      refuse("has no SUBINT table");
    }
    read_sampling();
    const Index subints = count_subints();
    choose_polarisations();
    choose_signedness(subints);
    find_calibration();
    read_frequencies();
    read_subints(subints, start_days);
    check_frequencies();
    return std::move(file_);
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const { throw InputError(info_.path, cause); }
  void note(std::string oddity) { info_.oddities.push_back(std::move(oddity)); }

  double required(const char* key) const {
    const std::optional<double> value = header_.number(key);
    if (!value) {
      refuse(fmt::format("has no number for the key {}", key));
    }
    return *value;
  }

  Index required_count(const char* key, Index most) const {
    const double value = required(key);
    if (value < 0.0 || value > static_cast<double>(most) || value != std::floor(value)) {
      refuse(fmt::format("{} is {:g}, and not a whole number up to {}", key, value, most));
    }
    return static_cast<Index>(value);
  }

  /// Reads an optional key that affects the result. It is 0 if absent, or with a note if invalid.
  double zero_unless_given(const char* key) {
    const std::optional<double> value = header_.number(key);
    if (!value && !header_.text(key).empty()) {
      note(fmt::format("{} is '{}', which is not a number; taken as 0", key, header_.text(key)));
    }
    return value.value_or(0.0);
  }

  // ---- The primary header

  void check_mode() const {
    if (header_.text("FITSTYPE") != "PSRFITS") {
      refuse("is a FITS file, but its FITSTYPE is not PSRFITS");
    }
    const std::string mode = header_.text("OBS_MODE");
    if (lower_case(mode) != "search" && lower_case(mode) != "srch") {
      refuse(fmt::format("is not in search mode: OBS_MODE is '{}'{}", mode,
                         mode == "PSR" || mode == "CAL" ? ", which means folded data" : ""));
    }
  }

  double read_angle(const char* key, double limit, bool overridden) {
    const std::optional<double> angle = parse_sexagesimal(header_.text(key), limit);
    if (!angle && !overridden) {
      note(
          fmt::format("{} is '{}', which is not a coordinate; taken as 0", key, header_.text(key)));
    }
    return angle.value_or(0.0);
  }

  /// Returns 0 if BMIN is implausible, like the 65 degrees that VEGAS writes. A beam wider than a
  /// radian would need an aperture smaller than a wavelength.
  double read_beam_arcsec() const {
    const double width_deg = header_.number("BMIN").value_or(0.0);
    return width_deg > 0.0 && width_deg < 180.0 / std::numbers::pi ? 3600.0 * width_deg : 0.0;
  }

  /// Writers that do not know the position leave zeros or a placeholder.
  std::optional<SitePosition_m> read_site() const {
    const auto axis_m = [this](const char* key) { return header_.number(key).value_or(NAN); };
    const SitePosition_m site{axis_m("ANT_X"), axis_m("ANT_Y"), axis_m("ANT_Z")};
    return is_on_the_ground(site) ? std::optional(site) : std::nullopt;
  }

  void read_description() {
    Observation& observation = info_.observation;
    observation.telescope = usual_telescope_name(header_.text("TELESCOP"));
    observation.instrument = header_.text("BACKEND");
    observation.source = header_.text("SRC_NAME");
    observation.observer = header_.text("OBSERVER");
    observation.ra_deg =
        std::fmod(360.0 + 15.0 * read_angle("RA", 24.0, overrides_.ra_deg.has_value()), 360.0);
    observation.dec_deg = read_angle("DEC", 90.0, overrides_.dec_deg.has_value());
    observation.beam_arcsec = read_beam_arcsec();
    observation.site = read_site();
    info_.project = header_.text("PROJID");
    info_.frontend = header_.text("FRONTEND");
    if (const auto beam = header_.number("IBEAM"); beam && std::abs(*beam) < 1e9) {
      info_.beam_number = static_cast<int>(*beam);
    }
    info_.feed = header_.text("FD_POLN");
    info_.coherent_dm = header_.number("CHAN_DM").value_or(0.0);
  }

  /// Sets the start's whole MJD, and returns the remainder in days.
  double read_start() {
    if (overrides_.start && !(header_.number("STT_IMJD") && header_.number("STT_SMJD"))) {
      return 0.0;
    }
    info_.observation.start.day = required_count("STT_IMJD", static_cast<Index>(kMaxMjd));
    return (required("STT_SMJD") + zero_unless_given("STT_OFFS") + zero_unless_given("BE_DELAY")) /
           kSecondsPerDay;
  }

  // ---- The SUBINT table

  void read_sampling() {
    constexpr Index kMaxInt = std::numeric_limits<int>::max();
    samples_.channels = static_cast<int>(required_count("NCHAN", kMaxInt));
    samples_.polarisations = static_cast<int>(required_count("NPOL", kMaxInt));
    samples_.bits = static_cast<int>(required_count("NBITS", kMaxInt));
    info_.sample_time_s = required("TBIN");
    info_.subint_spectra = required_count("NSBLK", kMaxSubintSpectra);
    info_.polarisation_order = header_.text("POL_TYPE");
    check_sampling(info_, overrides_);
    // One Parkes backend packs its bits as SIGPROC does.
    samples_.high_bits_first =
        samples_.bits < 8 && !(samples_.bits == 1 && info_.observation.instrument == "FB_1BIT");
    info_.header_bytes = header_.data_offset();
    file_.subint_bytes = required_count("NAXIS1", Index{1} << 40);
    find_samples();
  }

  void find_samples() {
    const std::optional<FitsColumn> data = header_.column("DATA");
    if (!data) {
      refuse("has no DATA column");
    }
    data_ = *data;
    const int form_bits = data_.form == 'X'                        ? 1
                          : data_.form == 'B'                      ? 8
                          : data_.form == 'I'                      ? 16
                          : data_.form == 'E' || data_.form == 'J' ? 32
                                                                   : 0;
    if (form_bits == 0 || (form_bits > 8 && form_bits != samples_.bits) || data_.scale != 1.0) {
      refuse(fmt::format("its DATA column, of type {} with TSCAL {:g}, cannot hold {}-bit samples",
                         data_.form, data_.scale, samples_.bits));
    }
    const Index column_bytes = ceil_div(data_.repeat * form_bits, 8);
    const Index needed_bytes = ceil_div(info_.subint_spectra * samples_.spectrum_bits(), 8);
    if (column_bytes != needed_bytes || data_.offset + column_bytes > file_.subint_bytes) {
      refuse(fmt::format("its DATA column has {} bytes, but NSBLK, NPOL, NCHAN and NBITS make {}",
                         column_bytes, needed_bytes));
    }
    file_.samples_offset = data_.offset;
    samples_.is_float = samples_.bits == 32 && data_.form != 'J';
    // FITS's own multi-byte types are big-endian. A column of bytes holds the writer's byte order.
    samples_.big_endian = form_bits > 8;
    if (samples_.bits > 8 && form_bits <= 8) {
      note(fmt::format(
          "its {}-bit samples are in a column of bytes; they are read as little-endian {}",
          samples_.bits, samples_.is_float ? "floats" : "integers"));
    }
  }

  Index count_subints() {
    constexpr Index kFitsBlockBytes = 2880;
    const Index claimed = required_count("NAXIS2", kMaxSubints);
    const Index table_bytes = std::max(Index{0}, input_.size() - info_.header_bytes);
    const Index present = std::min(table_bytes / file_.subint_bytes, kMaxSubints);
    if (present == 0) {
      refuse(fmt::format("holds no whole row: one takes {} bytes, and {} follow the header",
                         file_.subint_bytes, table_bytes));
    }
    if (present < claimed) {
      note(fmt::format("is cut short; the {} whole rows of its {} are read", present, claimed));
      return present;
    }
    // A writer that is killed leaves subints that its header does not count.
    const Index end = round_up(claimed * file_.subint_bytes, kFitsBlockBytes);
    const Index spare_bytes = table_bytes - end;
    const bool more_subints = spare_bytes > 0 && present > claimed &&
                              header_.number("PCOUNT") == 0.0 &&
                              !starts_extension(info_.header_bytes + end);
    if (more_subints) {
      note(fmt::format("its header counts {} rows, but it holds {}; all are read", claimed,
                       present));
    } else if (claimed == 0) {
      refuse("its SUBINT table has no rows");
    }
    return more_subints ? present : claimed;
  }

  bool starts_extension(Index offset) const {
    std::string word(std::min(Index{8}, input_.size() - offset), ' ');
    input_.read(offset, std::as_writable_bytes(std::span(word)));
    return std::string_view("XTENSION").starts_with(word);
  }

  void choose_polarisations() {
    const std::string order = lower_case(info_.polarisation_order);
    const bool stokes =
        order.starts_with("iq") || order.starts_with("iv") || order.starts_with("stoke");
    const bool two_powers =
        std::ranges::any_of(std::initializer_list<const char*>{"aabb", "xxyy", "llrr", "rrll"},
                            [&order](const char* start) { return order.starts_with(start); });
    if (overrides_.polarisation) {
      samples_.used = {*overrides_.polarisation, *overrides_.polarisation + 1};
    } else if (samples_.polarisations > 1 && !stokes) {
      const bool sums = two_powers || samples_.polarisations == 2;
      samples_.used = {0, sums ? 2 : 1};
      if (!two_powers) {
        note(
            fmt::format("POL_TYPE '{}' does not say what its {} polarisations are; {}, and -if "
                        "picks one instead",
                        info_.polarisation_order, samples_.polarisations,
                        sums ? "they are summed" : "the first is read"));
      }
    }
  }

  void choose_signedness(Index subints) {
    const bool says_signed = zero_unless_given("SIGNINT") != 0.0;
    // FITS's own integers wider than a byte are signed, and TZERO is its way to shift a range.
    const bool fits_signed = samples_.bits > 8;
    samples_.is_signed =
        overrides_.is_signed.value_or(data_.zero != 0.0 ? fits_signed : says_signed || fits_signed);
    if (samples_.bits == 16 && !says_signed && data_.zero == 0.0 && !overrides_.is_signed) {
      const TotalVariation variation = total_variation(input_, file_, subints);
      if (variation.as_unsigned < variation.as_signed) {
        samples_.is_signed = false;
        note("its 16-bit samples look unsigned, unlike FITS's own, and are read so");
      }
    }
  }

  /// Finds a column of `count` or `other_count` floats. An absent column gives an empty array.
  SubintArray find_array(const char* name, Index count, Index other_count) const {
    const std::optional<FitsColumn> column = header_.column(name);
    if (!column) {
      return {};
    }
    if ((column->form != 'E' && column->form != 'D') || column->scale != 1.0 ||
        column->zero != 0.0) {
      refuse(fmt::format("its {} column does not hold plain floats", name));
    }
    const SubintArray array{column->offset, column->repeat, column->form == 'E' ? 4 : 8};
    if ((array.count != count && array.count != other_count) ||
        array.bytes().end > file_.subint_bytes) {
      refuse(fmt::format("its {} column has {} values in a row, not {}", name, array.count, count));
    }
    return array;
  }

  SubintArray find_term(const char* name, bool ignored, const char* trivial) {
    if (ignored) {
      return {};
    }
    const SubintArray array = find_array(name, samples_.spectrum_samples(), samples_.channels);
    if (array.count == 0) {
      note(fmt::format("has no {} column; taken as {}", name, trivial));
    }
    return array;
  }

  void find_calibration() {
    info_.calibration.zero = std::abs(zero_unless_given("ZERO_OFF")) - data_.zero;
    if (!(std::abs(info_.calibration.zero) <= 0x1p32)) {
      refuse("ZERO_OFF or the TZERO of DATA is outside the range of any sample");
    }
    if (samples_.is_signed && samples_.bits <= 8 && info_.calibration.zero != 0.0) {
      note("ZERO_OFF is meant for unsigned samples; it is subtracted from its signed ones too");
    }
    file_.scales = find_term("DAT_SCL", overrides_.ignore_scales, "1");
    file_.offsets = find_term("DAT_OFFS", overrides_.ignore_offsets, "0");
    file_.weights = find_term("DAT_WTS", overrides_.ignore_weights, "1");
    file_.weights.count = std::min<Index>(file_.weights.count, samples_.channels);
    const auto shared = [this](const SubintArray& array) {
      return array.count > 0 && array.count < samples_.spectrum_samples();
    };
    if (shared(file_.scales) || shared(file_.offsets)) {
      note("its scales or offsets cover one polarisation only; they are applied to each");
    }
  }

  void read_frequencies() {
    file_.channel_step_mhz = header_.number("CHAN_BW").value_or(0.0);
    if (overrides_.first_channel_mhz && overrides_.channel_step_mhz) {
      return;
    }
    const SubintArray array = find_array("DAT_FREQ", samples_.channels, samples_.channels);
    if (array.count == 0) {
      refuse("has no DAT_FREQ column; --fch1 and --foff can give the frequencies");
    }
    file_.freq_table_mhz = read_subint_array(input_, file_, 0, array);
  }

  void read_subints(Index subints, double start_days) {
    std::optional<double> first_index;
    if (const auto column = header_.column("INDEXVAL"); column && column->form == 'D') {
      first_index = read_subint_array(input_, file_, 0, find_array("INDEXVAL", 1, 1)).front();
    }
    if (subints > kMaxSpectra / info_.subint_spectra) {
      refuse(fmt::format("holds more than {} spectra", kMaxSpectra));
    }
    SubintScan scan = scan_subints(input_, subints, find_array("OFFS_SUB", 1, 1), file_);
    const double first_subint_s =
        place_subints(std::move(scan.centres_s), first_index, header_.number("NSTOT"), file_);
    start_days += first_subint_s / kSecondsPerDay;
    if (!(std::abs(start_days) < kMaxMjd)) {
      refuse("its start time, with that of the first row, is not a date");
    }
    info_.observation.start = info_.observation.start.plus_days(start_days);
    check_start_time(first_subint_s);
    note_zero_weight(scan.zero_weight);
  }

  // ---- Contradictions within the file

  Index subints_read() const { return ceil_div(info_.spectra, info_.subint_spectra); }

  /// Where OFFS_SUB starts afresh in each file, some writers move the start time and some do not.
  void check_start_time(double first_subint_s) {
    const double earlier_subints = header_.number("NSUBOFFS").value_or(0.0);
    if (earlier_subints > 0.0 && first_subint_s <= 0.0 && !overrides_.start) {
      note(fmt::format(
          "NSUBOFFS says that {:g} rows came before it, but its rows' times start afresh; the "
          "start time is taken to be this file's own, and --tstart can give another",
          earlier_subints));
    }
  }

  void note_zero_weight(const std::vector<Index>& subints) {
    const Index count = std::ranges::lower_bound(subints, subints_read()) - subints.begin();
    if (count > 0) {
      note(fmt::format(
          "every weight is 0 in {} of its {} rows, first in row {}; those rows are read as zeros, "
          "and -noweights reads their samples",
          count, subints_read(), subints.front() + 1));
    }
  }

  void check_frequencies() {
    const std::vector<double>& first_mhz = file_.freq_table_mhz;
    if (first_mhz.size() < 2) {
      return;
    }
    const double step_mhz = first_mhz[1] - first_mhz[0];
    if (step_mhz * file_.channel_step_mhz < 0.0 && !overrides_.invert_band &&
        !overrides_.channel_step_mhz) {
      note(fmt::format(
          "DAT_FREQ {} although CHAN_BW is {:g}; DAT_FREQ is followed, and --reverse-band takes "
          "the other order",
          step_mhz > 0.0 ? "rises" : "falls", file_.channel_step_mhz));
    }
    const std::vector<double> last_mhz =
        read_subint_array(input_, file_, subints_read() - 1,
                          find_array("DAT_FREQ", samples_.channels, samples_.channels));
    const auto stays = [step_mhz](double first, double last) {
      constexpr double kHarmlessChannels = 0.1;
      // Some writers fill the column in the first subint alone.
      return last == 0.0 || std::abs(last - first) <= kHarmlessChannels * std::abs(step_mhz);
    };
    if (const auto [first, last] = std::ranges::mismatch(first_mhz, last_mhz, stays);
        first != first_mhz.end()) {
      note(fmt::format(
          "a channel is at {:g} MHz in its first row and {:g} MHz in its last; the first row's "
          "frequencies are used throughout",
          *first, *last));
    }
  }

  const InputFile& input_;
  const RawOverrides& overrides_;
  FitsHeader header_;
  RawFile file_;
  RawFileInfo& info_ = file_.info;
  StoredSamples& samples_ = info_.samples;
  FitsColumn data_;
};

}  // namespace

RawFile parse_psrfits_file(const InputFile& input, const RawOverrides& overrides) {
  return PsrfitsParser(input, overrides).parse();
}

}  // namespace stretto
