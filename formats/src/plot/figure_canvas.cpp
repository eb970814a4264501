#include "plot/figure_canvas.hpp"

#include <cairo-ft.h>
#include <cairo-ps.h>
#include <cairo.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "stretto/formats/base/text.hpp"

// The font is part of the program, so that a page needs neither fonts nor fontconfig's files on the
// machine that draws it, and looks the same everywhere.
asm(".pushsection .rodata\n"
    ".globl stretto_font, stretto_font_bytes\n"
    "stretto_font: .incbin \"" STRETTO_FONT_FILE
    "\"\n"
    "stretto_font_end: .balign 4\n"
    "stretto_font_bytes: .long stretto_font_end - stretto_font\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const FT_Byte stretto_font[];
extern "C" [[gnu::visibility("hidden")]] const std::int32_t stretto_font_bytes;

namespace stretto {
namespace {

constexpr double kPaperWidthPoints = 765.0;  // 270 mm.

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void check(cairo_status_t status) {
  if (status != CAIRO_STATUS_SUCCESS) {
    throw OutputError(cairo_status_to_string(status));
  }
}

/// All pages share this font for the life of the process. Cairo locks it.
cairo_font_face_t* font() {
  static cairo_font_face_t* const shared = [] {
    FT_Library library = nullptr;
    FT_Face face = nullptr;
    if (FT_Init_FreeType(&library) != 0 ||
        FT_New_Memory_Face(library, stretto_font, stretto_font_bytes, 0, &face) != 0) {
      throw OutputError("FreeType cannot load the font");
    }
    return cairo_ft_font_face_create_for_ft_face(face, FT_LOAD_TARGET_LIGHT);
  }();
  return shared;
}

cairo_status_t append_to_string(void* bytes, const unsigned char* data, unsigned length) noexcept {
  try {
    static_cast<std::string*>(bytes)->append(reinterpret_cast<const char*>(data), length);
    return CAIRO_STATUS_SUCCESS;
  } catch (const std::bad_alloc&) {
    return CAIRO_STATUS_NO_MEMORY;
  }
}

cairo_t* open_page(int width, int height, PageFormat format, std::string& bytes) {
  const bool is_png = format == PageFormat::png;
  const double scale = is_png ? 1.0 : kPaperWidthPoints / width;
  const Owned<cairo_surface_t> surface(
      is_png ? cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height)
             : cairo_ps_surface_create_for_stream(append_to_string, &bytes, kPaperWidthPoints,
                                                  std::ceil(scale * height)),
      cairo_surface_destroy);
  if (format == PageFormat::eps) {
    cairo_ps_surface_set_eps(surface.get(), 1);
  }
  cairo_t* const context = cairo_create(surface.get());
  cairo_scale(context, scale, scale);
  return context;
}

void use_colour(cairo_t* context, Colour colour) {
  cairo_set_source_rgb(context, colour.red / 255.0, colour.green / 255.0, colour.blue / 255.0);
}

void use_pen(cairo_t* context, const Pen& pen) {
  const std::array dashes =
      pen.stroke == Stroke::dashed ? std::array{12.0, 7.0} : std::array{pen.width, 3.0 * pen.width};
  use_colour(context, pen.colour);
  cairo_set_line_width(context, pen.width);
  cairo_set_dash(context, dashes.data(), pen.stroke == Stroke::solid ? 0 : 2, 0.0);
}

/// Cairo draws nothing more on a page once it is given text that is not UTF-8.
std::string drawable(std::string_view text, cairo_t* context) {
  constexpr std::size_t kMaxBytes = 1024;  // More would be too small to read, if it were fitted in.
  std::string result = printable(text.substr(0, kMaxBytes));
  cairo_glyph_t* glyphs = nullptr;
  int count = 0;
  if (cairo_scaled_font_text_to_glyphs(cairo_get_scaled_font(context), 0.0, 0.0, result.c_str(), -1,
                                       &glyphs, &count, nullptr, nullptr,
                                       nullptr) == CAIRO_STATUS_INVALID_STRING) {
    std::ranges::replace_if(
        result, [](unsigned char byte) { return byte > '~'; }, '?');
  }
  cairo_glyph_free(glyphs);
  return result;
}

}  // namespace

Canvas::Canvas(int width, int height, PageFormat format)
    : format_(format), context_(open_page(width, height, format, bytes_), cairo_destroy) {
  cairo_t* const context = context_.get();
  use_colour(context, colours::kWhite);
  cairo_paint(context);
  cairo_set_font_face(context, font());
  // Right angles stay square, and a narrow spike is no taller than its value.
  cairo_set_miter_limit(context, 1.5);
}

void Canvas::line(std::span<const Point> points, const Pen& pen) {
  cairo_t* const context = context_.get();
  use_pen(context, pen);
  cairo_new_path(context);
  for (const auto [x, y] : points) {
    cairo_line_to(context, x, y);
  }
  cairo_stroke(context);
}

void Canvas::circle(Point centre, double radius, Colour colour, bool is_filled) {
  cairo_t* const context = context_.get();
  use_pen(context, {colour});
  cairo_new_path(context);
  cairo_arc(context, centre.x, centre.y, radius, 0.0, 2.0 * std::numbers::pi);
  (is_filled ? cairo_fill : cairo_stroke)(context);
}

void Canvas::image(const Raster& raster, const Box& box) {
  const int rows = static_cast<int>(std::ssize(raster.pixels) / raster.columns);
  const Owned<cairo_surface_t> surface(
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, raster.columns, rows), cairo_surface_destroy);
  check(cairo_surface_status(surface.get()));
  for (Index row = 0; row < rows; ++row) {
    auto* const line = reinterpret_cast<std::uint32_t*>(
        cairo_image_surface_get_data(surface.get()) +
        (rows - 1 - row) * cairo_image_surface_get_stride(surface.get()));
    for (int column = 0; column < raster.columns; ++column) {
      const Colour colour = raster.palette.at(raster.pixels[row * raster.columns + column]);
      line[column] = colour.red << 16 | colour.green << 8 | colour.blue;
    }
  }
  cairo_surface_mark_dirty(surface.get());

  cairo_t* const context = context_.get();
  cairo_save(context);
  cairo_translate(context, box.left, box.top);
  cairo_scale(context, box.width() / raster.columns, box.height() / rows);
  cairo_set_source_surface(context, surface.get(), 0.0, 0.0);
  cairo_pattern_set_filter(cairo_get_source(context), CAIRO_FILTER_NEAREST);
  cairo_paint(context);
  cairo_restore(context);
}

void Canvas::text(Point point, std::string_view text, const TextStyle& style) {
  cairo_t* const context = context_.get();
  const double width = text_width(text, style.pixels);
  cairo_save(context);
  cairo_translate(context, std::round(point.x), std::round(point.y));
  cairo_rotate(context, style.reads_upwards ? -0.5 * std::numbers::pi : 0.0);
  cairo_move_to(context, std::round(-style.anchor * width), 0.0);
  use_colour(context, style.colour);
  cairo_show_text(context, drawable(text, context).c_str());
  cairo_restore(context);
}

double Canvas::text_width(std::string_view text, double pixels) {
  cairo_t* const context = context_.get();
  cairo_set_font_size(context, pixels);
  cairo_text_extents_t extents{};
  cairo_text_extents(context, drawable(text, context).c_str(), &extents);
  return extents.x_advance;
}

void Canvas::clip(const Box& box) {
  cairo_new_path(context_.get());
  cairo_rectangle(context_.get(), box.left, box.top, box.width(), box.height());
  cairo_clip(context_.get());
}

void Canvas::unclip() {
  cairo_reset_clip(context_.get());
}

std::string Canvas::finish() && {
  check(cairo_status(context_.get()));
  cairo_surface_t* const surface = cairo_get_target(context_.get());
  if (format_ == PageFormat::png) {
    check(cairo_surface_write_to_png_stream(surface, append_to_string, &bytes_));
  }
  cairo_surface_finish(surface);
  check(cairo_surface_status(surface));
  return std::move(bytes_);
}

}  // namespace stretto
