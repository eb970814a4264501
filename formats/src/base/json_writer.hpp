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
  /// `block` puts each member on its own line. Whatever is nested in a `line` stays on that line.
  enum class Layout { block, line };

  /// Opens the document's object, with the name and version of its format.
  JsonWriter(std::string_view format, int version, Index expected_bytes);

  /// Names the next value, object or array. `name` is not escaped.
  JsonWriter& key(std::string_view name);

  void open_object(Layout layout) { open('{', '}', layout); }
  void open_array(Layout layout) { open('[', ']', layout); }
  void close();

  /// Writes the shortest digits that read back exactly, or null if the value is not finite.
  void number(double value);
  void integer(Index value);
  void boolean(bool value);
  /// Each byte that is not UTF-8 becomes U+FFFD.
  void string(std::string_view value);
  void setting(const Setting& value);
  void provenance(const Provenance& value);

  /// Adds two members, start_mjd_day and start_mjd_fraction, since one number would lose digits.
  void start_mjd(const Mjd& start);

  /// Writes an array with one object for each item. write(*this, item) adds an object's members.
  template <class Items, class Write>
  void objects(const Items& items, const Write& write, Layout each = Layout::line) {
    open_array(Layout::block);
    for (const auto& item : items) {
      open_object(each);
      write(*this, item);
      close();
    }
    close();
  }

  /// Writes an array of strings on one line.
  template <class Strings>
  void strings(const Strings& values) {
    open_array(Layout::line);
    for (const auto& value : values) {
      string(std::string(value));
    }
    close();
  }

  /// Closes the document.
  std::string finish() &&;

 private:
  void open(char opener, char closer, Layout layout);
  void begin_item();
  bool in_block() const { return std::ssize(closers_) == blocks_; }

  std::string text_;
  std::string closers_;  // The closing bracket of each open object or array, outermost first.
  Index blocks_ = 0;     // How many of those have the block layout.
  bool first_item_ = true;
  bool after_key_ = false;
};

}  // namespace stretto
