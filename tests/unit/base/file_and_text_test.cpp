#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <barrier>
#include <csignal>
#include <future>
#include <thread>

#include "stretto/formats/base/file.hpp"
#include "stretto/formats/base/index_list.hpp"
#include "stretto/formats/base/text.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"
#include "support/skip.hpp"

namespace stretto::test {
namespace {

using Names = std::vector<std::string>;
using Views = std::vector<std::string_view>;

constexpr FileKind kAny = FileKind::other_output;

std::span<std::byte> bytes_of(std::string& text) {
  return std::as_writable_bytes(std::span(text));
}

TEST_CASE("file: an input is read at any position, or says why not") {
  const ScratchFolder folder;
  write_file(folder / "a", "0123456789");
  const InputFile file(folder / "a");
  CHECK(file.size() == 10);
  std::string piece(3, ' ');
  file.read(7, bytes_of(piece));
  CHECK(piece == "789");
  CHECK_HAS(message_of<InputError>([&] { file.read(8, bytes_of(piece)); }), "at byte 10");

  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  const auto refusal = [](const Path& path) {
    return message_of<InputError>([&] { const InputFile opened(path); });
  };
  CHECK_HAS(refusal(folder / "b"), "/b: cannot open: No such file");
  CHECK_HAS(refusal(folder.path()), "is a folder");
  CHECK_HAS(refusal(folder / "pipe"), "is not a regular file");
}

TEST_CASE("file: an output replaces the old file only when it is committed") {
  const ScratchFolder folder;
  const Path path = folder / std::string(255, 'n');
  for (const bool keep_open : {false, true}) {
    for (const std::string ending : {"dropped", "committed", "durable"}) {
      CAPTURE(keep_open);
      CAPTURE(ending);
      write_file(path, "the old text");
      {
        OutputFile first =
            keep_open ? OutputFile(path, kAny, OutputFile::KeepOpen{}) : OutputFile(path, kAny);
        first.write(3, std::as_bytes(std::span(std::string_view(" one"))));
        OutputFile output = std::move(first);
        output.write("new");
        CHECK(read_file(path) == "the old text");
        if (ending != "dropped") {
          ending == "durable" ? output.commit_durably() : output.commit();
        }
      }
      CHECK(read_file(path) == (ending == "dropped" ? "the old text" : "new one"));
      CHECK(folder.names() == Names{path.filename()});
    }
  }
}

TEST_CASE("file: an output that is kept open can be read back") {
  const ScratchFolder folder;
  const OutputFile output(folder / "x", kAny, OutputFile::KeepOpen{});
  output.reserve(6);
  output.write("abcdef");
  std::string piece(2, ' ');
  output.read(3, bytes_of(piece));
  CHECK(piece == "de");
}

TEST_CASE("file: a name that cannot be used is refused before the work") {
  const ScratchFolder folder;
  const auto refusal = [](const Path& path) {
    const std::string message =
        message_of<OutputError>([&] { const OutputFile output(path, kAny); });
    CHECK(message == message_of<OutputError>(
                         [&] { const OutputFile output(path, kAny, OutputFile::KeepOpen{}); }));
    return message + '\n';
  };
  CHECK_HAS(refusal(folder / "missing/x"), "missing/x: cannot create: No such file");
  CHECK_HAS(refusal(folder / std::string(256, 'n')), "name too long");
  CHECK_HAS(refusal(folder.path()), "is not a regular file");
  CHECK_HAS(message_of<OutputError>([&] { remove_file(folder.path(), kAny); }),
            "not a regular file");
  remove_file(folder / "never there", kAny);
  CHECK(folder.names().empty());
}

TEST_CASE("file: an output replaces and removes only files of its own kind") {
  using enum FileKind;
  using namespace std::string_literals;
  const std::string filterbank = "\x0c\0\0\0HEADER_START\x06\0\0\0nchans"s;
  const std::string simulated = std::string(kSimulatedFilterbankStart) + "\x06\0\0\0nchans"s;
  const std::string plan = "{\n  \"format\": \"stretto-dm-plan\",\n  \"ver";
  struct Case {
    std::string old_bytes;
    FileKind kind;
    bool is_replaced;
  };
  const std::vector<Case> cases = {
      {"", dm_plan, true},
      {plan, dm_plan, true},
      {plan.substr(0, 9), dm_plan, true},
      {plan, sift_json, false},
      {R"({"format": "other"})", dm_plan, false},
      {"my notes", dm_plan, false},
      {"\0\0\x80\x3f"s, dm_plan, false},
      {filterbank, dm_plan, false},
      {filterbank, time_series, false},
      {filterbank, other_output, false},
      {filterbank, simulated_filterbank, false},
      {simulated, simulated_filterbank, true},
      {simulated, time_series, false},
      {"SIMPLE  =                    T", plot, false},
      {"%!PS-Adobe", plot, true},
      {"\x89PNG\r\n", inf, false},
      {" Data file name without suffix   =  x\n", inf, true},
      {" Data file name without suffix   =  x\n", spectrum, false},
      {"damaged", inf, true},
      {"\0\0\x80\x3f\n\n"s, time_series, true},
      {"# MJD flux\n58000 1.5\n", time_series, false},
  };
  for (const Case& one : cases) {
    for (const char* name : {"file", "link"}) {
      CAPTURE(one.old_bytes);
      CAPTURE(static_cast<int>(one.kind));
      const ScratchFolder folder;
      const Path path = folder / name;
      write_file(folder / "file", one.old_bytes);
      std::filesystem::create_symlink("file", folder / "link");
      if (one.is_replaced) {
        write_bytes(path, one.kind, "new");
      } else {
        CHECK_HAS(message_of<OutputError>([&] { write_bytes(path, one.kind, "new"); }), "is kept");
        CHECK_HAS(message_of<OutputError>([&] { remove_file(path, one.kind); }), "is kept");
      }
      CHECK(read_file(path) == (one.is_replaced ? "new" : one.old_bytes));
    }
  }
}

TEST_CASE("file: the second of two runs to finish changes nothing, unless their bytes agree") {
  for (const bool is_rerun : {false, true}) {
    const ScratchFolder folder;
    if (is_rerun) {
      write_file(folder / "b", "old");
    }
    OutputFile winner(folder / "b", kAny);
    OutputFile twin(folder / "b", kAny, OutputFile::KeepOpen{});
    OutputFile loser_a(folder / "a", kAny);
    OutputFile loser_b(folder / "b", kAny);
    winner.write("one");
    twin.write("one");
    loser_b.write("two");
    winner.commit();
    twin.commit();
    CHECK_HAS(message_of<OutputError>([&] {
                OutputFile::commit_together({&loser_a, &loser_b});
              }),
              "/b: was written by another run");
    CHECK(read_file(folder / "b") == "one");
    CHECK(!is_present(folder / "a"));
  }
}

TEST_CASE("file: of two runs that finish together, at most one succeeds") {
  const ScratchFolder folder;
  for (int round = 0; round < 40; ++round) {
    if (round % 2 == 0) {
      remove_file(folder / "a", kAny);
      remove_file(folder / "b", kAny);
    }
    std::barrier both_written(2);
    const auto succeeds = [&](const std::string& text) {
      OutputFile a(folder / "a", kAny);
      OutputFile b(folder / "b", kAny);
      a.write(text + std::to_string(round));
      b.write(text + std::to_string(round));
      both_written.arrive_and_wait();
      try {
        OutputFile::commit_together({&a, &b});
        return true;
      } catch (const OutputError&) {
        return false;
      }
    };
    auto first = std::async(std::launch::async, succeeds, "first");
    const bool second_won = succeeds("second");
    const bool first_won = first.get();
    // A run that is delayed between its check and its renames counts as a later rerun.
    const bool is_mixed = read_file(folder / "a") != read_file(folder / "b");
    CHECK(!(first_won && second_won && (is_mixed || round % 2 == 0)));
  }
}

TEST_CASE("file: commit_unless_present leaves whatever has the name") {
  const ScratchFolder folder;
  {
    OutputFile first(folder / "x", kAny, OutputFile::KeepOpen{});
    OutputFile second(folder / "x", kAny);
    first.write("first");
    second.write("second");
    CHECK(first.commit_unless_present());
    CHECK(!second.commit_unless_present());
  }
  CHECK(read_file(folder / "x") == "first");
  CHECK(folder.names() == Names{"x"});
}

TEST_CASE("file: another node's unfinished outputs are removed only after a week of silence") {
  const ScratchFolder folder;
  const auto plant = [&](const std::string& name, int days_old) {
    write_file(folder / name, "x");
    std::filesystem::last_write_time(
        folder / name, std::filesystem::file_time_type::clock::now() - std::chrono::days(days_old));
  };
  const Names kept = {".stretto-00aa-4000000-01.part", ".stretto-00aa-4000000-02.part", "old.part"};
  plant(kept[0], 8);
  plant(kept[1], 6);
  plant(kept[2], 8);
  plant(".stretto-00aa-4000001-01.part", 8);
  plant(".stretto-0123456789abcdef.part", 8);
  { const OutputFile output(folder / "x", kAny); }
  CHECK(folder.names() == kept);
}

TEST_CASE("file: an input is never read as a mixture of two versions") {
  const ScratchFolder folder;
  write_file(folder / "a", "first");
  write_file(folder / "b", "other");
  const auto long_ago = std::filesystem::last_write_time(folder / "a") - std::chrono::hours(1);
  std::filesystem::last_write_time(folder / "a", long_ago);
  std::filesystem::last_write_time(folder / "b", long_ago);
  const InputFile first(folder / "a");
  std::filesystem::rename(folder / "b", folder / "a");
  CHECK(first.first_bytes(5) == "first");
  CHECK_HAS(message_of<InputError>([&] { const InputFile again(folder / "a", first.version()); }),
            "/a: was changed or replaced");

  const InputFile second(folder / "a");
  write_file(folder / "a", "third");
  CHECK_HAS(message_of<InputError>([&] { second.first_bytes(5); }), "/a: was changed");
}

TEST_CASE("file: opening a leased file waits for the lease to be given up") {
  const ScratchFolder folder;
  write_file(folder / "a", "leased");
  const int holder = ::open((folder / "a").c_str(), O_RDWR | O_CLOEXEC);
  // The lease holder is notified by a signal. We choose SIGURG because it is ignored by default.
  REQUIRE(::fcntl(holder, F_SETSIG, SIGURG) == 0);
  if (::fcntl(holder, F_SETLEASE, F_WRLCK) != 0) {
    ::close(holder);
    return report_skipped("this file system has no leases");
  }
  auto reader = std::async(std::launch::async, [&] { return read_bytes(folder / "a"); });
  while (::fcntl(holder, F_GETLEASE) == F_WRLCK) {
    std::this_thread::yield();
  }
  ::close(holder);
  CHECK(reader.get() == "leased");
}

TEST_CASE("text: a pipe is read once, and an endless input is refused") {
  std::array<int, 2> ends{};
  REQUIRE(::pipe(ends.data()) == 0);
  const std::string_view list = "# edges\r\n0 1  2, # low\r\n7 : 8,\r\n";
  REQUIRE(::write(ends[1], list.data(), list.size()) == std::ssize(list));
  ::close(ends[1]);
  const std::string name = "/dev/fd/" + std::to_string(ends[0]);
  CHECK(read_index_list(name, 10, "-x") == std::vector<Index>{0, 1, 2, 7, 8});
  CHECK_HAS(message_of<InputError>([&] { read_text(name, 100); }), "only once");
  ::close(ends[0]);
  CHECK_HAS(message_of<InputError>([&] { read_text("/dev/zero", kGibibyte); }), "binary");
}

TEST_CASE("text: line ends and the byte-order mark are normalised") {
  const ScratchFolder folder;
  write_file(folder / "t", "\xEF\xBB\xBFone\r\ntwo\r\rthree\r");
  CHECK(read_text(folder / "t", 100) == "one\ntwo\n\nthree\n");
  CHECK_HAS(message_of<InputError>([&] { read_text(folder / "t", 10); }), "limit");
  write_file(folder / "t", std::string("a\0b", 3));
  CHECK_HAS(message_of<InputError>([&] { read_text(folder / "t", 10); }), "binary");
}

TEST_CASE("text: lines and words") {
  CHECK(split_lines("a\n\nb") == Views{"a", "", "b"});
  CHECK(split_lines("a\n") == Views{"a"});
  CHECK(split_lines("").empty());
  CHECK(split_words(" a\tbc  d\n") == Views{"a", "bc", "d"});
  CHECK(trim(" \t") == "");
  CHECK(printable("a\nb\x1B\xC3\xA9") == "a b \xC3\xA9");
}

TEST_CASE("text: a number is all of the text, decimal and finite") {
  CHECK(parse_real(" +1.5e3 ") == 1500.0);
  CHECK(parse_real("-.5") == -0.5);
  CHECK(parse_integer("010") == 10);
  for (const char* text : {"", "+", "+-1", "1,5", "1 2", "nan", "inf", "1e999", "0x10", "2x"}) {
    CAPTURE(text);
    CHECK(!parse_real(text));
    CHECK(!parse_integer(text));
  }
  CHECK(!parse_integer("1.0"));
  CHECK(!parse_integer("9223372036854775808"));
}

}  // namespace
}  // namespace stretto::test
