// Writes JSON straight into a string. Building a document tree first would take longer than the
// search whose candidates it holds.
#pragma once

#include <string>
#include <string_view>

#include "stretto/base/method.hpp"
#include "stretto/base/observation.hpp"
#include "stretto/base/types.hpp"
#include "stretto/formats/base/provenance.hpp"

namespace stretto {

class JsonWriter {
 public:
  /// Whether the members of an object or array have a line each. Within `line`, all is `line`.
  enum class Layout { block, line };

  /// Opens the document's object, with the name and version of its format.
  JsonWriter(std::string_view format, int version, Index expected_bytes);

  /// Names the next value, object or array. `name` needs no escaping.
  JsonWriter& key(std::string_view name);

  void open_object(Layout layout) { open('{', '}', layout); }
  void open_array(Layout layout) { open('[', ']', layout); }
  void close();

  /// The shortest digits that read back exactly, or null if it is not finite.
  void number(double value);
  void integer(Index value);
  void boolean(bool value);
  /// Each byte that is not UTF-8 becomes U+FFFD.
  void string(std::string_view value);
  void setting(const Setting& value);
  void provenance(const Provenance& value);

  /// Adds two members, start_mjd_day and start_mjd_fraction, since one number would lose digits.
  void start_mjd(const Mjd& start);

  /// Closes the document.
  std::string finish() &&;

 private:
  void open(char opener, char closer, Layout layout);
  void begin_item();
  bool in_block() const { return std::ssize(closers_) == blocks_; }

  std::string text_;
  std::string closers_;  // Of all that is open, outermost first.
  Index blocks_ = 0;     // How many of those are blocks.
  bool first_item_ = true;
  bool after_key_ = false;
};

}  // namespace stretto
