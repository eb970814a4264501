#include "psrsearch/search_folder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "stretto/formats/base/text.hpp"

namespace stretto {
namespace {

constexpr const char* kRecordName = "search.json";
constexpr const char* kPassFolder = "passes";
constexpr const char* kPassSuffix = ".pass";
constexpr Index kMaxRecordBytes = 256 * kMebibyte;

void make_folder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) {
    throw OutputError(path, "cannot make the folder: " + error.message());
  }
}

/// What a node's crash could otherwise leave is a file with a name and no content.
void write_durably(const Path& path, std::string_view bytes) {
  OutputFile file(path, FileKind::other_output, OutputFile::KeepOpen{});
  file.write(bytes);
  file.commit_durably();
}

std::string value_of(const std::vector<Detail>& details, const std::string& name) {
  const auto found = std::ranges::find(details, name, &Detail::name);
  return found == details.end() ? "unset" : found->value;
}

void check_same(const BeamRecord& stored, const BeamRecord& own, const Path& folder, bool merges) {
  for (const BeamRecord* record : {&own, &stored}) {
    for (const Detail& detail : record->details) {
      const std::string then = value_of(stored.details, detail.name);
      if (const std::string now = value_of(own.details, detail.name); now != then) {
        const char* advice = merges ? "Add --merge to the command of its shards"
                                    : "Choose another -o, or go on with";
        throw InputError(folder, printable(fmt::format(
                                     "holds another search: {} was '{}', and is now '{}'. {}: {}",
                                     detail.name, then, now, advice, stored.command)));
      }
    }
  }
}

}  // namespace

SearchFolder::SearchFolder(Path path, const std::vector<Detail>& identity,
                           const Provenance& provenance, bool must_exist)
    : path_(std::move(path)) {
  const Path record_path = path_ / kRecordName;
  const std::string text = format_beam_record(identity, provenance);
  // As it would be read back, with any bytes that are not UTF-8 replaced.
  const BeamRecord own = parse_beam_record(text, record_path);
  // The mask is made after the record, so in this order another shard's is never taken for stale.
  const bool has_mask = is_present(path_ / kMaskFolder);
  if (is_present(record_path)) {
    check_same(parse_beam_record(read_text(record_path, kMaxRecordBytes), record_path), own, path_,
               must_exist);
  } else if (must_exist) {
    throw InputError(path_, "holds no search to merge");
  } else if (has_mask) {
    throw InputError(path_, fmt::format("has '{}' but no {} to say how it was made; remove it, or "
                                        "choose another -o",
                                        kMaskFolder, kRecordName));
  } else {
    make_folder(path_);
    OutputFile record(record_path, FileKind::other_output, OutputFile::KeepOpen{});
    record.write(text);
    if (!record.commit_unless_present()) {
      check_same(parse_beam_record(read_text(record_path, kMaxRecordBytes), record_path), own,
                 path_, false);
    }
  }
  for (const Detail& detail : own.details) {
    id_.add(detail.name).add("=").add(detail.value).add("\n");
  }
}

Path SearchFolder::subfolder(const char* name) const {
  make_folder(path_ / name);
  return path_ / name;
}

void SearchFolder::bind_mask(const std::string& digest) {
  id_.add(digest);
}

void SearchFolder::save(const PassResult& pass) const {
  const std::string name =
      fmt::format("{:06}-{:06}{}", pass.trials.begin, pass.trials.end - 1, kPassSuffix);
  write_durably(subfolder(kPassFolder) / name, format_pass(pass, id_.value()));
}

std::vector<PassResult> SearchFolder::load(Range wanted, Index trials,
                                           const WarningHandler& warn) const {
  std::vector<PassResult> passes;
  std::error_code unreadable;  // Then the trials count as missing.
  for (const auto& entry :
       std::filesystem::directory_iterator(subfolder(kPassFolder), unreadable)) {
    if (entry.path().extension() != kPassSuffix) {
      continue;
    }
    try {
      SavedPass saved = read_pass(entry.path());
      if (saved.search_id != id_.value() || saved.pass.trials.end > trials) {
        throw InputError(entry.path(), "was made by another search, or with another mask");
      }
      if (!intersect(saved.pass.trials, wanted).empty()) {
        passes.push_back(std::move(saved.pass));
      }
    } catch (const InputError& error) {
      warn(fmt::format("{}; it is not used", error.what()));
    }
  }
  sort_passes(passes);
  return passes;
}

void SearchFolder::write(const Path& name, FileKind kind, std::string_view text) const {
  write_bytes(path_ / name, kind, text);
}

void sort_passes(std::vector<PassResult>& passes) {
  std::ranges::sort(passes, {}, [](const PassResult& pass) {
    return std::pair(pass.trials.begin, pass.trials.end);
  });
}

std::vector<Range> missing_trials(Range wanted, const std::vector<PassResult>& passes) {
  std::vector<Range> missing;
  for (const PassResult& pass : passes) {
    if (const Range gap = intersect(wanted, {0, pass.trials.begin}); !gap.empty()) {
      missing.push_back(gap);
    }
    wanted.begin = std::max(wanted.begin, pass.trials.end);
  }
  if (!wanted.empty()) {
    missing.push_back(wanted);
  }
  return missing;
}

}  // namespace stretto
