#pragma once

#include <string>
#include <vector>

namespace tunefarm {

// A line chart. Its texts must need no escaping in XML.
struct Plot {
  struct Point {
    double x = 0;
    double y = 0;
  };
  struct Series {
    std::string name;
    std::string colour;
    bool is_sparse = false;  // Its points are marked, and the line between them is dashed.
    std::vector<Point> points;
  };

  std::string title;
  std::string x_label;
  std::string y_label;
  Point low;  // The corners of the axes. Lines are clipped to them.
  Point high;
  Point tick;  // The distance between grid lines.
  std::vector<Series> series;

  [[nodiscard]] std::string svg() const;
};

}  // namespace tunefarm
