#include "timing/line_fields.hpp"

#include "stretto/formats/base/text.hpp"

namespace stretto {

bool is_unit(const LineField& field) {
  const std::string& text = field.text;
  return text.starts_with('(') || text.starts_with('[') || text == "ms" || text == "msec" ||
         text == "us" || text == "Hz";
}

LineFields split_csv(std::string_view line, char separator) {
  LineFields fields(1);
  bool quoted = false;
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (line[i] == '"' && !(quoted && line.substr(i).starts_with("\"\""))) {
      quoted = !quoted;
    } else if (line[i] == separator && !quoted) {
      fields.emplace_back();
    } else {
      fields.back().text += line[i];
      i += line[i] == '"' ? 1 : 0;
    }
  }
  for (LineField& field : fields) {
    field.text = std::string(trim(field.text));
  }
  return fields;
}

LineFields split_at_spaces(std::string_view line) {
  LineFields fields;
  for (const std::string_view word : split_words(line)) {
    const Index begin = word.data() - line.data();
    fields.push_back({std::string(word), {begin, begin + std::ssize(word)}});
  }
  return fields;
}

LineFields split_outside_brackets(std::string_view line) {
  LineFields fields;
  bool in_brackets = false;
  for (const LineField& word : split_at_spaces(line)) {
    if (in_brackets) {
      fields.back().text += ' ' + word.text;
      fields.back().place.end = word.place.end;
    } else {
      fields.push_back(word);
    }
    in_brackets = (in_brackets || word.text.find_first_of("([") != std::string::npos) &&
                  word.text.find_first_of(")]") == std::string::npos;
  }
  return fields;
}

LineFields split_fields(std::string_view line, char separator) {
  return separator == ' ' ? split_at_spaces(line) : split_csv(line, separator);
}

LineFields split_titles(std::string_view line) {
  LineFields titles;
  for (const LineField& word : split_outside_brackets(line)) {
    if (!titles.empty() && is_unit(word)) {
      titles.back().text += ' ' + word.text;
    } else {
      titles.push_back(word);
    }
  }
  return titles;
}

}  // namespace stretto
