// Each fault ends in a non-zero exit and one clear line, and leaves the folder exactly as it was.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <future>
#include <limits>
#include <map>
#include <thread>

#include "support/messages.hpp"
#include "support/process.hpp"
#include "support/series.hpp"
#include "support/skip.hpp"

namespace stretto::test {
namespace {

namespace fs = std::filesystem;

/// The tools that write files, on the inputs of a Workplace.
const std::vector<std::string> kWriters = {
    "fakepsr -nsamp 4096 -nchan 8 -o new.fil",
    "fakepsr -nsamp 4096 -o x.dat",
    "dedisp -nobary -noclip -numdms 3 -o new raw.fil",
    "realfft -del x.dat",
    "realfft -del -disk -tmpdir . x.dat",
    "rednoise y.fft",
    "zapbirds -zap -zapfile y.birds y.fft",
    "accelsearch -zmax 2 x.dat",
    "sift --json new.json x_ACCEL_0",
};

/// It would run for seconds.
const std::string kSlowDedisp =
    "dedisp -ncpus 1 -nobary -noclip -numdms 9000 -dmstep 0.01 -o new raw.fil";

/// A folder with an input for every tool, and an older x.fft for realfft to replace.
class Workplace {
 public:
  Workplace() {
    run_ok(folder_, {"fakepsr", "-nsamp", "16384", "-nchan", "16", "-o", "raw.fil"});
    write_plain_series(folder_ / "x", noisy_series(16384, 0.0, 123.0));
    write_file(folder_ / "x.fft", "an older spectrum");
    write_plain_series(folder_ / "y", noisy_series(16384));
    fs::rename(folder_ / "y.dat", folder_ / "y.fft");
    write_file(folder_ / "y.birds", "60 1\n");
    run_ok(folder_, {"accelsearch", "-zmax", "0", "x.dat"});
    before_ = contents();
  }

  const ScratchFolder& folder() const { return folder_; }

  /// Runs a tool's command line after the shell commands `setup`.
  Outcome run_after(const std::string& setup, const std::string& command) const {
    return run(folder_,
               Words{"/bin/sh", "-c", setup + "\nexec \"$@\"", "sh"} + quiet_command(command));
  }

  void check_failure(const std::string& command, const Outcome& outcome, int status,
                     const std::string& cause) const {
    INFO(command, " said: ", outcome.err);
    CHECK(outcome.status == status);
    CHECK(count_lines(outcome.err) == 1);
    CHECK(outcome.err.starts_with(command.substr(0, command.find(' ')) + ": "));
    CHECK(contains(outcome.err, cause));
    CHECK((contents() == before_));
  }

  static Words quiet_command(const std::string& command) {
    Words words = words_of(command);
    words.front() = tool_path(words.front());
    words.emplace_back("--quiet");
    return words;
  }

 private:
  std::map<std::string, std::string> contents() const {
    std::map<std::string, std::string> contents;
    for (const std::string& name : folder_.names()) {
      contents[name] = read_file(folder_ / name);
    }
    return contents;
  }

  ScratchFolder folder_;
  std::map<std::string, std::string> before_;
};

TEST_CASE("faults: a disk that fills up") {
  const Workplace place;
  // Two blocks of 512 bytes: with less, LLVM's OpenMP library warns of a file of its own.
  for (const std::string& command : kWriters) {
    place.check_failure(command, place.run_after("ulimit -f 2", command), 4, "cannot write");
  }
}

TEST_CASE("faults: a full disk behind standard output") {
  const Workplace place;
  for (const std::string command : {"sift x_ACCEL_0", "readfile raw.fil", "realfft --help"}) {
    place.check_failure(command, place.run_after("exec >/dev/full", command), 4,
                        "standard output: cannot write: No space left");
  }
}

TEST_CASE("faults: a folder that cannot be written") {
  const Workplace place;
  fs::permissions(place.folder().path(), fs::perms::owner_read | fs::perms::owner_exec);
  // Root passes over permissions. A thread can give that up, for itself and what it starts.
  const bool tested =
      std::async(std::launch::async, [&] {
        if (::geteuid() == 0 && ::prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0) != 0) {
          return false;
        }
        if (run(place.folder(), {"/bin/sh", "-c", "true > probe"}).status == 0) {
          return false;
        }
        for (const std::string& command : kWriters) {
          place.check_failure(command, place.run_after("", command), 4, "Permission denied");
        }
        return true;
      }).get();
  fs::permissions(place.folder().path(), fs::perms::owner_all);
  if (!tested) {
    report_skipped("this process cannot be made to respect a folder's permissions");
  }
}

TEST_CASE("faults: too little memory") {
  const Workplace place;
  for (const std::string tool :
       {"dedisp -nobary -noclip -numdms 3 -o new raw.fil", "realfft -del x.dat",
        "realfft -mem x.dat", "accelsearch -zmax 2 x.dat"}) {
    const std::string command = tool + " --max-memory 100";
    place.check_failure(command, place.run_after("", command), 3, "memory");
  }
}

/// Waits until a process has begun an output in `folder`: a hidden file, or one with no name.
bool await_output(pid_t process, const ScratchFolder& folder) {
  const std::string unnamed = (fs::canonical(folder.path()) / "#").string();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
  while (std::chrono::steady_clock::now() < deadline) {
    if (folder.names().front().starts_with(".stretto-")) {
      return true;
    }
    std::error_code gone;
    for (fs::directory_iterator entry("/proc/" + std::to_string(process) + "/fd", gone), end;
         entry != end; entry.increment(gone)) {
      if (fs::read_symlink(*entry, gone).string().starts_with(unnamed)) {
        return true;
      }
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

Outcome interrupt(const ScratchFolder& folder, const std::string& command, int signal) {
  // A shell starts a background job, which this test may be, with SIGINT ignored.
  const auto inherited = std::signal(SIGINT, SIG_DFL);
  Process process(folder.path(), Workplace::quiet_command(command));
  static_cast<void>(std::signal(SIGINT, inherited));
  CHECK(await_output(process.id(), folder));
  ::kill(process.id(), signal);
  return process.wait();
}

TEST_CASE("faults: a signal while outputs are being written") {
  const Workplace place;
  // Each of these would run for seconds.
  for (const std::string& command :
       {std::string("fakepsr -ncpus 1 -nsamp 40000000 -o raw.fil"), kSlowDedisp}) {
    for (const int signal : {SIGINT, SIGTERM}) {
      place.check_failure(command, interrupt(place.folder(), command, signal), 128 + signal,
                          "stopped by a signal");
    }
  }
}

TEST_CASE("faults: a rerun removes the hidden files of a killed run, and not of a live one") {
  const Workplace place;
  const ScratchFolder& folder = place.folder();
  const auto count_hidden = [&] {
    return std::ranges::count_if(folder.names(),
                                 [](auto& name) { return name.ends_with(".part"); });
  };
  Process slow(folder.path(), Workplace::quiet_command(kSlowDedisp));
  REQUIRE(await_output(slow.id(), folder));
  ::kill(slow.id(), SIGSTOP);
  const auto hidden = count_hidden();
  CHECK(place.run_after("", "prepdata -nobary -o other raw.fil").status == 0);
  CHECK(count_hidden() >= hidden);
  ::kill(slow.id(), SIGKILL);
  slow.wait();
  CHECK(count_hidden() > 0);
  CHECK(place.run_after("", "prepdata -nobary -o other raw.fil").status == 0);
  CHECK(count_hidden() == 0);
}

TEST_CASE("faults: an output's name belongs to raw data") {
  const ScratchFolder real;
  const Workplace place;
  std::string bytes = read_file(place.folder() / "raw.fil");
  bytes.replace(bytes.find("fakepsr"), 7, "beam.sf");
  write_file(real / "beam", bytes);
  const std::vector<std::pair<std::string, std::string>> commands = {
      {"ddplan -d 10 --plan new.json", "new.json"},
      {"sift --json new.json x_ACCEL_0", "new.json"},
      {"fakepsr -nsamp 4096 -o new.fil", "new.fil"},
      {"prepdata -nobary -o new raw.fil", "new.dat"},
      {"rfifind -blocks 1 -o new raw.fil", "new_rfifind.stats"},
      {"rednoise y.fft", "y_red.fft"},
      {"accelsearch -zmax 2 x.dat", "x_ACCEL_2.cand"},
      {"single_pulse_search x.dat", "x.singlepulse"}};
  for (const auto& [command, name] : commands) {
    fs::create_symlink(real / "beam", place.folder() / name);
    const Outcome outcome = place.run_after("", command);
    CHECK(fs::is_symlink(place.folder() / name));
    fs::remove(place.folder() / name);
    place.check_failure(command, outcome, 4, name + ": exists and is SIGPROC data");
  }
}

TEST_CASE("faults: a huge stray file is refused without being read") {
  const Workplace place;
  const ScratchFolder elsewhere;
  const std::string stray = elsewhere / "stray";
  write_file(stray, "");
  fs::resize_file(stray, 2 * kGibibyte);
  const std::vector<std::pair<std::string, std::string>> commands = {
      {"sift ", "larger than the limit"},
      {"realfft --list ", "larger than the limit"},
      {"prepdata -nobary -o new raw.fil -mask ", "is not a .mask file"}};
  for (const auto& [command, cause] : commands) {
    place.check_failure(command, place.run_after("", command + stray), 1, cause);
  }
}

TEST_CASE("faults: realfft -del that is killed loses nothing") {
  const ScratchFolder folder;
  const std::vector<float> series = noisy_series(1 << 22);
  write_floats(folder / "x.dat", series);
  const int unnamed = ::open(folder.path().c_str(), O_TMPFILE | O_RDWR, 0600);
  const bool has_unnamed_files = unnamed >= 0 && ::close(unnamed) == 0;
  for (const int signal : {SIGTERM, SIGKILL}) {
    // So small a budget makes millions of small reads, which take seconds.
    const Outcome outcome = interrupt(folder, "realfft -del -disk --max-memory 256K x.dat", signal);
    CHECK(outcome.status == 128 + signal);
    CHECK((read_floats(folder / "x.dat") == series));
    CHECK(!fs::exists(folder / "x.fft"));
    if (signal == SIGTERM || has_unnamed_files) {
      CHECK(folder.names() == std::vector<std::string>{"x.dat"});
    }
  }
}

TEST_CASE("faults: zapbirds that is killed leaves the spectrum as it was, or wholly zapped") {
  const ScratchFolder folder;
  const std::vector<float> spectrum = noisy_series(1 << 23);
  write_file(folder / "x.inf", format_inf(plain_inf(std::ssize(spectrum))));
  write_file(folder / "x.birds", "1 0.1 499\n");
  const std::string command = "zapbirds -zap -zapfile x.birds x.fft";
  write_floats(folder / "x.fft", spectrum);
  run_ok(folder, Workplace::quiet_command(command));
  const std::vector<float> zapped = read_floats(folder / "x.fft");
  CHECK((zapped != spectrum));

  for (const int delay_ms : {5, 10, 20, 30, 45, 70}) {
    write_floats(folder / "x.fft", spectrum);
    Process process(folder.path(), Workplace::quiet_command(command));
    std::this_thread::sleep_for(std::chrono::milliseconds(delay_ms));
    ::kill(process.id(), SIGKILL);
    process.wait();
    const std::vector<float> left = read_floats(folder / "x.fft");
    CHECK((left == spectrum || left == zapped));
  }
}

/// The frequency of the first candidate in an ACCEL file's JSON.
double first_frequency_hz(const Path& json) {
  const std::string text = read_file(json);
  const std::string key = "\"frequency_hz\":";
  REQUIRE(contains(text, key));
  return std::stod(text.substr(text.find(key) + key.size()));
}

TEST_CASE("damage: an odd series and its spectrum give the right frequency") {
  const ScratchFolder folder;
  // Were T taken from all 4001 samples, this would move by 0.1 Hz.
  const double freq_hz = 400.0;
  write_plain_series(folder / "x", noisy_series(4001, 0.0, freq_hz));
  run_ok(folder, {"realfft", "x.dat"});
  for (const char* input : {"x.dat", "x.fft"}) {
    run_ok(folder, {"accelsearch", "-zmax", "0", "-numharm", "1", input});
    CHECK(std::abs(first_frequency_hz(folder / "x_ACCEL_0.json") - freq_hz) < 1e-6);
    CHECK_HAS(read_file(folder / "x_ACCEL_0"), "time series      =  4000 ");
  }
}

TEST_CASE("damage: NaN, infinity and huge values neither hang a search nor hide a pulsar") {
  using Limits = std::numeric_limits<float>;
  const ScratchFolder folder;
  write_plain_series(folder / "x", noisy_series(16384, 50.0, 125.0));
  run_ok(folder, {"realfft", "x.dat"});
  for (const char* input : {"x.dat", "x.fft"}) {
    CAPTURE(input);
    std::vector<float> values = read_floats(folder / input);
    std::fill_n(values.begin() + 9000, 700, Limits::quiet_NaN());
    values[0] = values[777] = Limits::infinity();
    write_floats(folder / input, values);
    const Outcome outcome = run_ok(folder, {"accelsearch", "--quiet", "-zmax", "4", input});
    CHECK_HAS(outcome.err, "NaN or infinity in 702 of 16384 values");
    CHECK(count_lines(outcome.err) == 1);
    CHECK(first_frequency_hz(folder / "x_ACCEL_4.json") == doctest::Approx(125.0).epsilon(1e-4));

    // Finite, but their sums and squares are not. A series is refused, and a spectrum searched.
    values[100] = values[5001] = values[5003] = Limits::max();
    write_floats(folder / input, values);
    const Outcome huge = run(folder, {"accelsearch", "-zmax", "4", input});
    const bool is_series = std::string_view(input).ends_with(".dat");
    CHECK(huge.status == (is_series ? 1 : 0));
    CHECK(contains(huge.err, "x.dat: its samples are so large") == is_series);
    run_ok(folder, {"sift", "x_ACCEL_4"});
  }
}

}  // namespace
}  // namespace stretto::test
