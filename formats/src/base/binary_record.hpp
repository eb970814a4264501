// Reading and writing packed little-endian values.
#pragma once

#include <bit>
#include <string>
#include <string_view>
#include <vector>

#include "stretto/base/error.hpp"
#include "stretto/formats/base/file.hpp"

namespace stretto {

static_assert(std::endian::native == std::endian::little);

/// The bytes and the path must outlive it. Reading past the end is an InputError that names `what`.
class RecordReader {
 public:
  RecordReader(std::string_view bytes, const Path& origin) : rest_(bytes), origin_(origin) {}

  template <class T>
  std::vector<T> take(Index count, const char* what) {
    if (count < 0 || count > std::ssize(rest_) / kBytes<T>) {
      fail(std::string("ends within ") + what);
    }
    std::vector<T> values(count);
    rest_.remove_prefix(rest_.copy(reinterpret_cast<char*>(values.data()), count * sizeof(T)));
    return values;
  }

  template <class T>
  T take_one(const char* what) {
    return take<T>(1, what).front();
  }

  std::string_view rest() const { return rest_; }

  void expect_end() const {
    if (!rest_.empty()) {
      fail("has " + std::to_string(rest_.size()) + " bytes more than its header accounts for");
    }
  }

  [[noreturn]] void fail(const std::string& cause) const { throw InputError(origin_, cause); }

 private:
  std::string_view rest_;
  const Path& origin_;
};

class RecordWriter {
 public:
  /// The default avoids GCC 12's false warnings of overruns in a short string's inline buffer.
  explicit RecordWriter(Index expected_bytes = 64) { bytes_.reserve(expected_bytes); }

  /// Appends each value as a T.
  template <class T, class... Values>
  void put(Values... values) {
    (put_all<T>(std::initializer_list<T>{static_cast<T>(values)}), ...);
  }

  template <class T, class Values>
  void put_all(const Values& values) {
    for (const auto& value : values) {
      const auto stored = static_cast<T>(value);
      bytes_.append(reinterpret_cast<const char*>(&stored), sizeof stored);
    }
  }

  /// Appends the bytes of an array as they are in memory.
  template <class Values>
  void put_bytes(const Values& values) {
    bytes_.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof values[0]);
  }

  const std::string& bytes() const { return bytes_; }
  std::string finish() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace stretto
