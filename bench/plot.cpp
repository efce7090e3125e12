#include "bench/plot.h"

#include <fmt/format.h>

#include <cmath>

namespace tunefarm {
namespace {

// In pixels.
constexpr int canvas_width = 760;
constexpr int canvas_height = 460;
constexpr int left = 64;
constexpr int right = canvas_width - 24;
constexpr int top = 48;
constexpr int bottom = canvas_height - 56;

double across(const Plot& plot, double x) {
  return left + (right - left) * (x - plot.low.x) / (plot.high.x - plot.low.x);
}
double down(const Plot& plot, double y) {
  return bottom - (bottom - top) * (y - plot.low.y) / (plot.high.y - plot.low.y);
}

std::string label(double x, double y, std::string_view anchor, std::string_view text, std::string_view more = "") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' text-anchor='{}'{}>{}</text>\n", x, y, anchor, more, text);
}

std::string grid(const Plot& plot) {
  std::string svg;
  for (int i = 0; i <= std::lround((plot.high.x - plot.low.x) / plot.tick.x); ++i) {
    const double x = plot.low.x + i * plot.tick.x;
    svg += fmt::format("<path d='M{:.1f} {}V{}' stroke='#e6e6e6'/>\n", across(plot, x), top, bottom);
    svg += label(across(plot, x), bottom + 20, "middle", fmt::format("{:g}", x));
  }
  for (int i = 0; i <= std::lround((plot.high.y - plot.low.y) / plot.tick.y); ++i) {
    const double y = plot.low.y + i * plot.tick.y;
    svg += fmt::format("<path d='M{} {:.1f}H{}' stroke='#e6e6e6'/>\n", left, down(plot, y), right);
    svg += label(left - 8, down(plot, y) + 4, "end", fmt::format("{:.2f}", y));
  }
  return svg;
}

std::string stroke(const Plot::Series& series) {
  return fmt::format("fill='none' stroke='{}' stroke-linejoin='round' {}", series.colour,
                     series.is_sparse ? "stroke-width='1.5' stroke-dasharray='5 4'" : "stroke-width='2.5'");
}

std::string line(const Plot& plot, const Plot::Series& series) {
  std::string points;
  std::string marks;
  for (const auto& [x, y] : series.points) {
    points += fmt::format("{:.1f},{:.1f} ", across(plot, x), down(plot, y));
    if (!series.is_sparse) continue;
    marks += fmt::format("<circle cx='{:.1f}' cy='{:.1f}' r='3.5' fill='{}'/>\n", across(plot, x), down(plot, y),
                         series.colour);
  }
  return fmt::format("<polyline points='{}' {} clip-path='url(#axes)'/>\n{}", points, stroke(series), marks);
}

// In the lower right corner, which rising curves leave free.
std::string legend(const Plot& plot) {
  constexpr int width = 300;
  constexpr int spacing = 20;
  const int height = spacing * static_cast<int>(plot.series.size()) + 10;
  const int x = right - width - 10;
  int y = bottom - height - 10;
  std::string svg =
      fmt::format("<rect x='{}' y='{}' width='{}' height='{}' fill='white' stroke='#ccc'/>\n", x, y, width, height);
  for (const Plot::Series& series : plot.series) {
    y += spacing;
    svg += fmt::format("<path d='M{} {}h32' {}/>\n", x + 10, y - 4, stroke(series)) +
           label(x + 50, y, "start", series.name);
  }
  return svg;
}

}  // namespace

std::string Plot::svg() const {
  std::string svg = fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='12' fill='#222'>\n<rect width='{0}' height='{1}' fill='white'/>\n",
      canvas_width, canvas_height);
  svg +=
      fmt::format("<clipPath id='axes'><rect x='{}' width='{}' height='{}'/></clipPath>\n", left, right - left, bottom);
  svg += label(left, 28, "start", title, " font-size='15'");
  svg += label((left + right) / 2.0, bottom + 44, "middle", x_label);
  svg += label(-(top + bottom) / 2.0, 18, "middle", y_label, " transform='rotate(-90)'");
  svg += grid(*this);
  for (auto each = series.rbegin(); each != series.rend(); ++each) svg += line(*this, *each);
  return svg + legend(*this) + "</svg>\n";
}

}  // namespace tunefarm
