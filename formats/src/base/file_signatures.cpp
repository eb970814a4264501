// Decides which existing files an output may replace.
#include <algorithm>
#include <array>

#include "base/system_calls.hpp"

namespace stretto {
namespace {

using namespace std::string_view_literals;

constexpr Index kStartBytes = 4096;

struct Signature {
  FileKind kind;
  std::string_view start;  ///< How the file begins, once spaces and line ends are taken out.
  const char* description;
};

/// The first matching signature is used.
constexpr auto kSignatures = std::to_array<Signature>({
    {FileKind::simulated_filterbank, kSimulatedFilterbankStart, "a filterbank made by fakepsr"},
    {FileKind::sigproc, "\x0c\0\0\0HEADER_START"sv, "SIGPROC data"},
    {FileKind::sigproc, "\0\0\0\x0cHEADER_START"sv, "SIGPROC data"},
    {FileKind::simulated_psrfits, "SIMPLE=T/madebyfakepsr", "PSRFITS made by fakepsr"},
    {FileKind::fits, "SIMPLE=", "FITS data"},
    {FileKind::inf, "Datafilenamewithoutsuffix", "an .inf file"},
    {FileKind::accel_text, "SummedCoherent", "an ACCEL file"},
    {FileKind::accel_json, R"({"format":"stretto-accel")", "accelsearch's JSON"},
    {FileKind::sifted_list, "#file:candnum", "a sifted list"},
    {FileKind::sift_json, R"({"format":"stretto-sift")", "sift's JSON"},
    {FileKind::dm_plan, R"({"format":"stretto-dm-plan")", "a DM plan"},
    {FileKind::dm_script, "#!/usr/bin/envpython3#Writtenbyddplan", "a script of ddplan"},
    {FileKind::orbit_bank, "#Strettoorbitbank", "a bank of orbits"},
    {FileKind::survey, "SQLiteformat3", "a database"},
    {FileKind::benchmark_json, R"({"format":"stretto-benchmark")", "psrbench's JSON"},
    {FileKind::plot, "\x89PNG", "a plot"},
    {FileKind::plot, "%!PS", "a plot"},
});

/// Whether the name alone shows that a file was meant to be of this kind. That is so if a tool
/// chose the suffix, but not if the user could have typed the name of any file.
bool is_known_by_name(const Path& path, FileKind kind) {
  if (kind == FileKind::sift_json) {
    return path.filename() == "candidates.json";  // In psrsearch's folder.
  }
  return kind != FileKind::dm_plan && kind != FileKind::dm_script && kind != FileKind::orbit_bank &&
         kind != FileKind::survey && kind != FileKind::benchmark_json &&
         kind != FileKind::simulated_filterbank && kind != FileKind::simulated_psrfits;
}

/// People also name text tables .dat. Binary floats never look like text.
bool is_text_table(std::string_view start) {
  return std::ranges::count(start, '\n') > 1 && std::ranges::all_of(start, [](unsigned char c) {
           return c >= ' ' || c == '\n' || c == '\r' || c == '\t';
         });
}

std::string without_spaces(std::string text) {
  remove_byte_order_mark(text);
  std::erase_if(text, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  return text;
}

/// Describes the file, unless it is a whole or damaged file of this kind.
std::optional<std::string> describe_if_other(const InputFile& file, FileKind kind) {
  const std::string start = file.first_bytes(kStartBytes);
  const std::string bare = without_spaces(start);
  const auto* const own = std::ranges::find(kSignatures, kind, &Signature::kind);
  const bool has_signature = own != kSignatures.end();
  if (has_signature && file.size() < kStartBytes && own->start.starts_with(bare)) {
    return std::nullopt;  // It is empty, or was cut short within its signature.
  }
  for (const Signature& found : kSignatures) {
    if (bare.starts_with(found.start)) {
      return found.kind == kind ? std::nullopt
                                : std::optional(fmt::format("is {}", found.description));
    }
  }
  if (kind == FileKind::time_series && is_text_table(start)) {
    return "is text, not a time series";
  }
  if (has_signature && !is_known_by_name(file.path(), kind)) {
    return fmt::format("is not {}", own->description);
  }
  return std::nullopt;
}

}  // namespace

void check_replaceable(const Path& path, FileKind kind) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) {
    if (errno == ENAMETOOLONG) {
      throw OutputError(path, "cannot create: " + describe_errno());
    }
    return;
  }
  if (!S_ISREG(status.st_mode)) {
    throw OutputError(path, "exists and is not a regular file");
  }
  std::optional<std::string> other;
  try {
    other = describe_if_other(InputFile(path), kind);
  } catch (const InputError&) {
    if (!is_present(path)) {
      return;  // Another process has just removed it.
    }
    other = "cannot be read to see what it is";
  }
  if (other) {
    throw OutputError(
        path, fmt::format("exists and {}, so it is kept; remove it or use another name", *other));
  }
}

}  // namespace stretto
