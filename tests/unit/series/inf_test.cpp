#include "stretto/formats/series/inf.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include "stretto/formats/base/text.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "support/random.hpp"

namespace stretto::test {
namespace {

const std::string kHead = R"( Data file name without suffix          =  night 1/obs_DM12.50
 Telescope used                         =  Parkes
 Instrument used                        =  BPSR
 Object being observed                  =  J0437-0015
 J2000 Right Ascension (hh:mm:ss.ssss)  =  04:37:15.8961
 J2000 Declination     (dd:mm:ss.ssss)  =  -00:15:09.1100
 Data observed by                       =  Unknown
 Epoch of observation (MJD)             =  59000.123456789012345
 Barycentered?           (1 yes, 0 no)  =  1
 Number of bins in the time series      =  10000      
 Width of each time series bin (sec)    =  6.4e-05
)";
const std::string kNoBreaks = " Any breaks in the data? (1 yes, 0 no)  =  0\n";
const std::string kBreaks = R"( Any breaks in the data? (1 yes, 0 no)  =  1
 On/Off bin pair #  1                   =  0          , 4799       
 On/Off bin pair #  2                   =  5799       , 8999       
 On/Off bin pair #  3                   =  9999       , 9999       
)";
const std::string kRadio = R"( Type of observation (EM band)          =  Radio
 Beam diameter (arcsec)                 =  840
 Dispersion measure (cm-3 pc)           =  12.5
 Central freq of low channel (MHz)      =  1182.1953125
 Total bandwidth (MHz)                  =  400
 Number of channels                     =  1024
 Channel bandwidth (MHz)                =  0.390625
)";
const std::string kXRay = R"( Type of observation (EM band)          =  X-ray
 Field-of-view diameter (arcsec)        =  180.00
 Central energy (kev)                   =  2.5
 Energy bandpass (kev)                  =  4.0
)";
const std::string kOptical = R"( Type of observation (EM band)          =  Optical
 Photometric filter used                =  V
 Field-of-view diameter (arcsec)        =  1.25
 Central wavelength (nm)                =  551.0
 Bandpass (nm)                          =  88.0
)";
const std::string kTail = R"( Data analyzed by                       =  someone
 Any additional notes:
    First = 1.
    Second.

)";
const std::string kPlain = kHead + kNoBreaks + kRadio + kTail;

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  REQUIRE(text.find(from) != std::string::npos);
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

Inf parse_cleanly(const std::string& text) {
  WarningLog log;
  Inf inf = parse_inf(text, "x.inf", log.handler());
  CHECK(log.text == "");
  return inf;
}

std::string refusal(const std::string& text) {
  return message_of<InputError>([&] { parse_cleanly(text); });
}

TEST_CASE("inf: every value of the radio form is read") {
  const Inf inf = parse_cleanly(kHead + kBreaks + kRadio + kTail);
  CHECK(inf.name == "night 1/obs_DM12.50");
  CHECK(inf.observation.telescope == "Parkes");
  CHECK(inf.observation.observer == "");
  CHECK(inf.observation.ra_deg == doctest::Approx(69.31623375).epsilon(1e-12));
  CHECK(inf.observation.dec_deg == doctest::Approx(-0.252530555556).epsilon(1e-11));
  CHECK(inf.observation.start.day == 59000);
  CHECK(inf.observation.start.fraction == 0.123456789012345);
  CHECK(inf.observation.barycentric);
  CHECK(inf.duration_s() == doctest::Approx(0.64));
  CHECK(inf.recorded == std::vector<Range>{{0, 4800}, {5800, 9000}});
  CHECK(inf.dm() == 12.5);
  const auto& band = std::get<RadioBand>(inf.band);
  CHECK(band.low_channel_mhz == 1182.1953125);
  CHECK(band.bandwidth_mhz == 400);
  CHECK(band.channels == 1024);
  CHECK(band.channel_width_mhz == 0.390625);
  CHECK(inf.notes == "First = 1.\nSecond.");
}

TEST_CASE("inf: every form is written back byte for byte") {
  const std::string artificial = R"( Data file name without suffix          =  made
 Telescope used                         =  None (Artificial Data Set)
 Number of bins in the time series      =  10000      
 Width of each time series bin (sec)    =  0.001
)";
  const std::vector<std::string> forms = {
      kPlain, kHead + kBreaks + kRadio + kTail, kHead + kNoBreaks + kXRay + kTail,
      kHead + kBreaks + kOptical + kTail, artificial + kBreaks + kTail};
  for (const std::string& text : forms) {
    CHECK(format_inf(parse_cleanly(text)) == text);
  }
  CHECK(std::get<EnergyBand>(parse_cleanly(kHead + kNoBreaks + kXRay + kTail).band).energy_kev ==
        2.5);
  CHECK(std::get<OpticalBand>(parse_cleanly(kHead + kNoBreaks + kOptical + kTail).band).filter ==
        "V");
}

TEST_CASE("inf: files as people save them mean the same") {
  const ScratchFolder folder;
  for (const std::string& text :
       {replaced(kPlain, "\n", "\r\n"), replaced(kPlain, "\n", "\r"), "\xEF\xBB\xBF" + kPlain,
        "\n" + replaced(kPlain, "\n Number", "\n\n \t\n Number"), std::string(trim(kPlain)),
        "# A comment\n" + kPlain, replaced(kPlain, "(1 yes, 0 no)", "(1=yes, 0=no)"),
        replaced(kPlain, "MHz", "Mhz"), replaced(kPlain, "  ", " \xC2\xA0"),
        replaced(kPlain, "  =  ", "\t="), replaced(kPlain, "10000 ", "1e4 "),
        replaced(kPlain, "Radio", "RADIO"), replaced(kPlain, "04:37:15", "4 37 15")}) {
    write_file(folder / "x.inf", text);
    WarningLog log;
    CHECK(format_inf(read_inf(folder / "x.inf", log.handler()).inf) == kPlain);
    CHECK(log.text == "");
  }
  CHECK(parse_cleanly(replaced(kPlain, ".123456789012345", "")).observation.start.days() == 59000);
  CHECK(parse_cleanly(kPlain.substr(0, kPlain.find(" Any additional"))).analyst == "someone");
}

TEST_CASE("inf: 60 seconds are read, and never written") {
  Inf inf = parse_cleanly(replaced(kPlain, "04:37:15.8961", "04:59:60.0000"));
  CHECK(inf.observation.ra_deg == doctest::Approx(75.0).epsilon(1e-12));
  inf.observation.ra_deg = 360.0 - 1e-9;
  inf.observation.dec_deg = -10.0 + 1e-9;
  inf.observation.start = {59000, 1.0 - 1e-16};
  CHECK_HAS(format_inf(inf), "=  00:00:00.0000\n");
  CHECK_HAS(format_inf(inf), "=  -10:00:00.0000\n");
  CHECK_HAS(format_inf(inf), "=  59001.000000000000000\n");
}

TEST_CASE("inf: the DM and the sample time survive to the last bit") {
  Random random(1);
  Inf inf = parse_cleanly(kPlain);
  for (int trial = 0; trial < 100; ++trial) {
    std::get<RadioBand>(inf.band).dm = 0.1 * trial;
    inf.sample_time_s = random.uniform(1e-6, 1e-2);
    const Inf again = parse_cleanly(format_inf(inf));
    CHECK(again.dm() == inf.dm());
    CHECK(again.sample_time_s == inf.sample_time_s);
  }
}

TEST_CASE("inf: users' text stays on its line, and within PRESTO's limits") {
  Inf inf = parse_cleanly(kPlain);
  inf.name = fmt::format("{:d<300}/obs", "");
  inf.observation.telescope = "None (Artificial Data Set)";
  inf.observation.source = "a=b\n Data observed by = me\r";
  inf.observation.observer = fmt::format("{:x<98}\xC3\xA9", "");
  inf.notes = "\n Number of bins in the time series      =  5";
  const std::string text = format_inf(inf);
  const Inf again = parse_cleanly(text);
  CHECK(again.name == "obs");
  CHECK(again.observation.telescope == "None");
  CHECK(again.observation.source == "a=b  Data observed by = me");
  CHECK(again.observation.observer == std::string(98, 'x'));
  CHECK(again.samples == 10000);
  CHECK(text.find("\n Number of bins") == text.rfind("\n Number of bins"));
}

TEST_CASE("inf: what would give wrong results is refused, with its line") {
  CHECK_HAS(refusal(""), "x.inf: ends before the line 'Data file name");
  CHECK_HAS(refusal(kHead), "ends before the line 'Any breaks");
  for (const char* width : {"0", "-1", "nan", "6,4e-05", "1e400", "64 us", ""}) {
    CHECK_HAS(refusal(replaced(kPlain, "6.4e-05", width)), "line 11: Width of each");
  }
  for (const char* samples : {"-2", "10.5", "1e30", "10,000"}) {
    CHECK_HAS(refusal(replaced(kPlain, "10000 ", samples)), "line 10: Number of bins");
  }
  CHECK_HAS(refusal(replaced(kPlain, "=  12.5", "=  ?")), "line 15: Dispersion measure");
  CHECK_HAS(refusal(replaced(kPlain, "Radio", "Sound")), "'Sound' is not one of Radio");
  CHECK_HAS(refusal(kHead + replaced(kBreaks, ", 4799", "") + kRadio + kTail), "line 13: On/Off");

  const std::string beam = " Beam diameter (arcsec)                 =  840\n";
  const std::string dm = " Dispersion measure (cm-3 pc)           =  12.5\n";
  CHECK_HAS(refusal(replaced(kPlain, beam, "")), "line 14: 'Dispersion measure");
  CHECK_HAS(refusal(replaced(kPlain, beam + dm, dm + beam)), "missing, added or out of order");
}

TEST_CASE("inf: a value that only describes may be wrong, with a warning") {
  for (const auto& [from, to] : {std::pair{"04:37:15.8961", "25:00:00"},
                                 {"=  840", "=  nan"},
                                 {"Instrument used", "Backend"},
                                 {"no)  =  0", "no)  =  1"}}) {
    WarningLog log;
    CHECK(parse_inf(replaced(kPlain, from, to), "x.inf", log.handler()).dm() == 12.5);
    CHECK(count_lines(log.text) == 1);
    CHECK_HAS(log.text, "x.inf: line ");
  }
}

TEST_CASE("inf: real radio and X-ray files") {
  const auto data = test_data_or_skip();
  if (!data) {
    return;
  }
  WarningLog log;
  const InfFile radio = read_inf(*data / "data/GBT_J1807-0847.inf", log.handler());
  CHECK(radio.inf.dm() == 112.3802);
  CHECK(trim(format_inf(radio.inf)) == trim(radio.text));
  const Inf x_ray = read_inf(*data / "data/sgr1830.inf", log.handler()).inf;
  CHECK(x_ray.duration_s() == doctest::Approx(983.04));
  CHECK(std::get<EnergyBand>(x_ray.band).name == "X-ray");
  CHECK(log.text == "");
}

}  // namespace
}  // namespace stretto::test
