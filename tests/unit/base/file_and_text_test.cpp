#include <doctest/doctest.h>
#include <sys/stat.h>

#include "stretto/formats/base/file.hpp"
#include "stretto/formats/base/text.hpp"
#include "support/files.hpp"
#include "support/messages.hpp"

namespace stretto::test {
namespace {

using Names = std::vector<std::string>;
using Views = std::vector<std::string_view>;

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
        OutputFile first = keep_open ? OutputFile(path, OutputFile::KeepOpen{}) : OutputFile(path);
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
  const OutputFile output(folder / "x", OutputFile::KeepOpen{});
  output.reserve(6);
  output.write("abcdef");
  std::string piece(2, ' ');
  output.read(3, bytes_of(piece));
  CHECK(piece == "de");
}

TEST_CASE("file: a name that cannot be used is refused before the work") {
  const ScratchFolder folder;
  const auto refusal = [](const Path& path) {
    const std::string message = message_of<OutputError>([&] { const OutputFile output(path); });
    CHECK(message ==
          message_of<OutputError>([&] { const OutputFile output(path, OutputFile::KeepOpen{}); }));
    return message + '\n';
  };
  CHECK_HAS(refusal(folder / "missing/x"), "missing/x: cannot create: No such file");
  CHECK_HAS(refusal(folder / std::string(256, 'n')), "name too long");
  CHECK_HAS(refusal(folder.path()), "is not a regular file");
  CHECK_HAS(message_of<OutputError>([&] { remove_file(folder.path()); }), "cannot remove");
  remove_file(folder / "never there");
  CHECK(folder.names().empty());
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
