#include "plot/html.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cmath>

namespace stretto::html {
namespace {

constexpr std::string_view kStyle = R"css(
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2530; background: #fff;
       max-width: 76rem; margin: 0 auto; padding: 1rem 1.25rem 4rem; }
h1, h3, p, dd, pre { overflow-wrap: anywhere; }
h1 { font-size: 1.7rem; margin: .5rem 0 .25rem; }
h2 { font-size: 1.2rem; margin: 2rem 0 .6rem; border-bottom: 1px solid #d5dbe1; }
h3 { font-size: 1rem; margin: 1.8rem 0 .3rem; }
a { color: #0062a3; }
nav a { margin-right: 1rem; white-space: nowrap; }
.lead { font-size: 1.1rem; margin: .25rem 0 .75rem; }
.caution { background: #fff4e0; border-left: 4px solid #e69f00; padding: .4rem .75rem; }
summary { cursor: pointer; margin: .6rem 0; }
.key { white-space: nowrap; margin-right: .6rem; }
.note { color: #55616e; font-size: .9rem; margin: .4rem 0; }
.columns { display: grid; gap: 0 2rem;
           grid-template-columns: repeat(auto-fit, minmax(min(26rem, 100%), 1fr)); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1rem; margin: 0; }
dt { color: #55616e; }
dd { margin: 0; grid-column: 2; }
dl + img { margin-top: 1rem; }
img, svg { max-width: 100%; height: auto; }
svg text { font-size: 13px; fill: #1c2530; }
pre { background: #f3f5f7; padding: .75rem; white-space: pre-wrap; }
.scroll { overflow: auto; max-height: 34rem; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
.scroll table { width: 100%; }
th, td { padding: .2rem .55rem; text-align: right; white-space: nowrap; }
th { position: sticky; top: 0; background: #e9edf1; }
tbody tr:nth-child(even) { background: #f6f8f9; }
th button { all: inherit; display: inline; position: static; padding: 0; cursor: pointer; }
th button:focus-visible { outline: 2px solid #0062a3; }
th[aria-sort=ascending] button::after { content: " \25B2"; }
th[aria-sort=descending] button::after { content: " \25BC"; }
.scroll td:last-child, .scroll th:last-child, .times td:first-child, .times td:last-child {
  text-align: left; }
.scroll td:last-child { white-space: normal; min-width: 14rem; }
.bar { display: inline-block; height: .7rem; background: #0072b2; }
.times { width: min(30rem, 100%); }
.times td:last-child { width: 60%; }
@media (max-width: 30rem) {
  body { padding: .5rem .6rem 2rem; }
  h1 { font-size: 1.3rem; }
  svg text { font-size: 18px; }
}
)css";

constexpr std::string_view kScript = R"js(
for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const heading = button.parentElement;
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const key = (row) => parseFloat(row.cells[heading.cellIndex].dataset.key);
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    body.append(...[...body.rows].sort(
      (a, b) => isNaN(key(a)) - isNaN(key(b)) || sign * (key(a) - key(b)) || 0));
  });
}
)js";

std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view three = bytes.substr(at, 3);
    unsigned bits = 0;
    for (std::size_t i = 0; i < three.size(); ++i) {
      bits |= unsigned{static_cast<unsigned char>(three[i])} << (16 - 8 * i);
    }
    for (std::size_t i = 0; i < 4; ++i) {
      text += i <= three.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
    }
  }
  return text;
}

}  // namespace

std::string escape(std::string_view text) {
  std::string html;
  for (const char c : text) {
    if (std::string_view("<>&\"'").find(c) != std::string_view::npos) {
      html += fmt::format("&#{};", int{c});
    } else {
      html += c;
    }
  }
  return html;
}

std::string link_target(std::string_view path) {
  std::string url;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    if (std::isalnum(byte) != 0 || std::string_view("/._-").find(c) != std::string_view::npos) {
      url += c;
    } else {
      url += fmt::format("%{:02X}", byte);
    }
  }
  return url;
}

std::string png_image(std::string_view png, std::string_view text) {
  return fmt::format("<img alt=\"{}\" src=\"data:image/png;base64,{}\">\n", escape(text),
                     base64(png));
}

std::string definition_list(std::span<const Detail> details) {
  std::string html = "<dl>\n";
  for (std::size_t i = 0; i < details.size(); ++i) {
    if (i == 0 || details[i].name != details[i - 1].name) {
      html += fmt::format("<dt>{}</dt>", escape(details[i].name));
    }
    html += fmt::format("<dd>{}</dd>\n", escape(details[i].value));
  }
  return html + "</dl>\n";
}

std::string field(std::string_view html, double key) {
  return std::isfinite(key) ? fmt::format("<td data-key=\"{}\">{}</td>", key, html)
                            : fmt::format("<td>{}</td>", html);
}

std::string number_field(double value, std::string_view form) {
  return field(std::isfinite(value) ? fmt::format(fmt::runtime(form), value + 0.0) : "", value);
}

std::string sortable_table(std::span<const Column> columns, std::string_view rows_html) {
  std::string headings;
  for (const Column& column : columns) {
    headings += fmt::format("<th title=\"{}\"><button>{}</button></th>", escape(column.meaning),
                            escape(column.title));
  }
  return fmt::format(
      "<div class=\"scroll\"><table>\n<thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody>\n"
      "</table></div>\n",
      headings, rows_html);
}

std::string page(std::string_view title_text, std::string_view body_html) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<link rel=\"icon\" href=\"data:,\">\n<title>{}</title>\n<style>{}</style>\n</head>\n"
      "<body>\n{}<script>{}</script>\n</body>\n</html>\n",
      escape(title_text), kStyle, body_html, kScript);
}

}  // namespace stretto::html
