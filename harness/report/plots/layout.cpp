#include "report/plots/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "report/plots/plot_text.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

// Lengths are in pixels. Text is placed here, because gnuplot's own margins cannot cope with ICON's names.
constexpr int page_width = 1200;
constexpr int page_margin = 20;
constexpr int text_size = 13;
constexpr int text_line = 18;
/// Of DejaVu Sans, one of the widest sans-serif fonts, as a share of its size.
constexpr double letter_width = 0.57;

/// Okabe and Ito's colours, which readers with each common colour blindness can tell apart.
constexpr std::array palette = {"#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#777777"};
constexpr const char* alert_colour = "#B03A00";
constexpr std::array symbols = {7, 5, 9, 13, 11, 6, 4, 8};

const char* colour_of(const FigureSeries& series) { return palette.at(series.colour % palette.size()); }

struct TextLine {
  std::string text;
  int size = text_size;
  const char* colour = "#222222";
};

void add_paragraph(std::vector<TextLine>& lines, const TextLine& paragraph) {
  const auto width = static_cast<std::size_t>((page_width - 2 * page_margin) / (letter_width * paragraph.size));
  for (const std::string& line : wrap_text(paragraph.text, width))
    lines.push_back({line, paragraph.size, paragraph.colour});
}

int height_of(const std::vector<TextLine>& lines) {
  int height = 0;
  for (const TextLine& line : lines) height += line.size * 3 / 2;
  return height;
}

class Page {
 public:
  explicit Page(const Figure& figure) : figure_(figure) {
    add_paragraph(head_, {figure.title, 19, "#000000"});
    add_paragraph(head_, {conditions_text(figure.conditions)});
    for (const std::string& origin : figure.origin) add_paragraph(head_, {origin});
    add_paragraph(head_, {figure.warning, 15, alert_colour});
    for (const std::string& note : figure.notes) add_paragraph(foot_, {note, 12, "#555555"});
  }

  Drawing draw() && {
    if (figure_.kind == Figure::Kind::bars) {
      draw_bars();
    } else {
      draw_lines();
    }
    drawing_.commands += "plot " + join(plots_, ", \\\n     ") + "\n";
    return std::move(drawing_);
  }

 private:
  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    drawing_.commands += fmt::format(format, std::forward<Args>(args)...) + "\n";
  }

  void label(const TextLine& line, const std::string& where) {
    say("set label {} at {} font ',{}' textcolor rgb '{}' front", gnuplot_string(line.text), where, line.size,
        line.colour);
  }

  void plot(DataBlock block, const std::string& how) {
    if (block.empty()) return;
    plots_.push_back(fmt::format("$data{} {}", drawing_.blocks.size(), how));
    drawing_.blocks.push_back(std::move(block));
  }

  /// From the top of the page.
  double screen_y(double pixels) const { return 1 - pixels / drawing_.height; }
  static double screen_x(double pixels) { return pixels / page_width; }

  void write_lines(const std::vector<TextLine>& lines, int top) {
    for (const TextLine& line : lines) {
      label(line,
            fmt::format("screen {:.5f}, screen {:.5f} left", screen_x(page_margin), screen_y(top + line.size * 0.75)));
      top += line.size * 3 / 2;
    }
  }

  /// Sizes the page around a plot area of this height, and writes the text above and below it.
  void frame(int left, int right, int height) {
    constexpr int axis_height = 66;
    int key_columns = 1;
    int key_height = 0;
    if (figure_.series.size() > 1 || figure_.kind == Figure::Kind::sweep) {
      std::size_t longest = 0;
      for (const FigureSeries& series : figure_.series) longest = std::max(longest, series.name.size());
      key_columns = std::max(1, static_cast<int>(page_width / (static_cast<double>(longest + 12) * 0.7 * text_size)));
      key_height = 8 + 20 * static_cast<int>((std::ssize(figure_.series) + key_columns - 1) / key_columns);
    }
    const int key_top = page_margin / 2 + height_of(head_) + 10;
    top_ = key_top + key_height + 6 + text_line * std::min(2, static_cast<int>(figure_.marks.size()));
    drawing_.width = page_width;
    drawing_.height = top_ + height + axis_height + height_of(foot_) + page_margin / 2;
    write_lines(head_, page_margin / 2);
    label({figure_.kind == Figure::Kind::bars ? figure_.value_label : figure_.place_label},
          fmt::format("graph 0.5, screen {:.5f} center", screen_y(top_ + height + 50)));
    write_lines(foot_, top_ + height + axis_height);
    say("set lmargin at screen {:.5f}\nset rmargin at screen {:.5f}", screen_x(left), screen_x(right));
    say("set tmargin at screen {:.5f}\nset bmargin at screen {:.5f}", screen_y(top_), screen_y(top_ + height));
    say("set key at screen {:.5f}, screen {:.5f} left top horizontal maxcols {} Left reverse samplen 4 width 2",
        screen_x(page_margin), screen_y(key_top), key_columns);
    if (key_height == 0) say("unset key");
    say("set border 3 linecolor rgb '#555555'\nset tics nomirror out");
  }

  /// `middle` is that of the axis: labels grow towards it, and alternate between two heights.
  void draw_marks(double middle) {
    int number = 0;
    for (const FigureMark& mark : figure_.marks) {
      if (mark.from < mark.to) {
        say("set object rectangle from first {}, graph 0 to first {}, graph 1 behind fillcolor rgb '#F6E3BE' "
            "fillstyle solid noborder",
            mark.from, mark.to);
      }
      const int height = top_ - 10 - text_line * (number++ % 2);
      const char* colour = mark.dashed ? alert_colour : "#222222";
      say("set arrow from first {0}, graph 0 to first {0}, screen {1:.5f} nohead front linewidth 1.5 "
          "linecolor rgb '{2}' dashtype {3}",
          mark.to, screen_y(height - 6), colour, mark.dashed ? "(8, 4)" : "solid");
      const bool leftwards = mark.to > middle;
      label({mark.label, text_size, colour},
            fmt::format("first {}, screen {:.5f} {} offset {}, 0", mark.to, screen_y(height),
                        leftwards ? "right" : "left", leftwards ? -0.5 : 0.5));
    }
  }

  /// A very wide interval may run off the axis, so that it does not flatten the rest.
  double axis_end() const {
    double value = 0;
    double whisker = 0;
    for (const FigureSeries& series : figure_.series) {
      for (const FigurePoint& point : series.points) {
        if (point.figure) value = std::max(value, point.figure->value);
        if (point.figure && point.figure->interval) whisker = std::max(whisker, point.figure->interval->high);
      }
    }
    double end = std::clamp(whisker, value, 1.4 * value);
    for (const FigureMark& mark : figure_.marks) end = std::max(end, mark.to);
    return end > 0 ? 1.04 * end : 1;
  }

  std::string bar_text(const Measured& figure) const {
    const auto number = [&](double value) {
      if (value >= 1000 || value < 0.1) return fmt::format("{:.2g}", value);
      return fmt::format("{:.{}f}", value, figure_.unit == "%" || value >= 100 ? 0 : 2);
    };
    std::string value = number(figure.value) + figure_.unit;
    if (!figure.interval) return value;
    return fmt::format("{}  [{}, {}]", value, number(figure.interval->low), number(figure.interval->high));
  }

  void draw_bar_series(const FigureSeries& series, double offset, double half_height) {
    DataBlock boxes;
    DataBlock whiskers;
    for (const FigurePoint& point : series.points) {
      const double y = point.place + offset;
      if (!point.figure) {
        label({point.note, 12, "#555555"}, fmt::format("screen 0.985, first {:.4f} right", y));
        continue;
      }
      const auto& [value, interval] = *point.figure;
      boxes.push_back({value / 2, y, value / 2, half_height});
      if (interval) whiskers.push_back({value, y, interval->low, interval->high});
      label({bar_text(*point.figure), 12}, fmt::format("graph 1.015, first {:.4f} left", y));
    }
    plot(std::move(boxes), fmt::format("with boxxyerror fillstyle solid noborder linecolor rgb '{}' title {}",
                                       colour_of(series), gnuplot_string(series.name)));
    plot(std::move(whiskers), "with xerrorbars pointtype -1 pointsize 0 linewidth 1.2 linecolor rgb '#000000' notitle");
  }

  void draw_bars() {
    constexpr std::size_t name_width = 56;
    constexpr int name_line = 15;
    std::vector<std::vector<std::string>> names;
    std::size_t longest = 0;
    std::size_t most_lines = 1;
    for (const FigureTick& tick : figure_.ticks) {
      most_lines = std::max(most_lines, names.emplace_back(wrap_text(tick.label, name_width)).size());
      for (const std::string& line : names.back()) longest = std::max(longest, line.size());
    }
    const auto count = static_cast<int>(figure_.series.size());
    const int bar = count == 1 ? 20 : 14;
    const double row = std::max(count * bar + 10, static_cast<int>(most_lines) * name_line + 6);
    const auto rows = static_cast<double>(names.size());
    frame(page_margin + 12 + static_cast<int>(static_cast<double>(longest) * letter_width * text_size),
          page_width - 170, static_cast<int>(row * rows));
    say("set xrange [0:{}]\nset yrange [{}:-0.5]\nunset ytics", axis_end(), rows - 0.5);
    say("set grid xtics linetype 1 linecolor rgb '#E0E0E0'");
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (i % 2 == 1) {
        say("set object rectangle from screen 0.01, first {} to screen 0.99, first {} behind noclip "
            "fillcolor rgb '#F3F3F3' fillstyle solid noborder",
            figure_.ticks[i].place - 0.5, figure_.ticks[i].place + 0.5);
      }
      double y = figure_.ticks[i].place - static_cast<double>(names[i].size() - 1) * name_line / row / 2;
      for (const std::string& line : names[i]) {
        label({line}, fmt::format("graph -0.012, first {:.4f} right", y));
        y += name_line / row;
      }
    }
    for (int i = 0; i < count; ++i)
      draw_bar_series(figure_.series[i], (i - (count - 1) / 2.0) * bar / row, (bar - 1) / row / 2);
    draw_marks(axis_end() * 0.6);
  }

  void draw_lines() {
    const bool is_history = figure_.kind == Figure::Kind::history;
    frame(100, page_width - 50, 440);
    say("set ylabel {}", gnuplot_string(figure_.value_label));
    say("set grid ytics linetype 1 linecolor rgb '#E0E0E0'");
    double first = HUGE_VAL;
    double last = -HUGE_VAL;
    double lowest = HUGE_VAL;
    for (const FigureSeries& series : figure_.series) {
      DataBlock line;
      DataBlock whiskers;
      for (const FigurePoint& point : series.points) {
        if (!point.figure) continue;
        const auto& [value, interval] = *point.figure;
        line.push_back({point.place, value, 0, 0});
        if (interval) whiskers.push_back({point.place, value, interval->low, interval->high});
        first = std::min(first, point.place);
        last = std::max(last, point.place);
        lowest = std::min(lowest, value);
      }
      plot(std::move(whiskers),
           fmt::format("with yerrorbars pointtype -1 pointsize 0 linecolor rgb '{}' notitle", colour_of(series)));
      // Colour is never the only difference between two lines.
      const bool dense = line.size() > 60;
      plot(std::move(line),
           fmt::format("using 1:2 with linespoints linewidth {} dashtype {} pointtype {} pointsize {} "
                       "linecolor rgb '{}' title {}",
                       dense ? 1 : 2, series.pattern % 5 + 1, symbols.at(series.colour % symbols.size()),
                       dense ? 0.4 : 1, colour_of(series), gnuplot_string(series.name)));
    }
    const double room = last > first ? (last - first) * 0.02 : 1;
    say("set xrange [{}:{}]", first - room, last + room);
    if (is_history) {
      double highest = 0;
      for (const FigurePoint& point : figure_.series[0].points) highest = std::max(highest, point.figure->value);
      say("set yrange [{}:{}]", lowest * 0.95, highest * 1.05);
    } else {
      say("set yrange [0:{}]", axis_end());
    }
    std::vector<std::string> ticks;
    for (FigureTick tick : figure_.ticks) {
      // A tick's label is a format.
      std::erase(tick.label, '%');
      ticks.push_back(fmt::format("{} {}", gnuplot_string(tick.label), tick.place));
    }
    if (!ticks.empty()) say("set xtics ({})", join(ticks, ", "));
    draw_marks((first + last) / 2);
  }

  const Figure& figure_;
  std::vector<TextLine> head_;
  std::vector<TextLine> foot_;
  /// Of the plot area.
  int top_ = 0;
  std::vector<std::string> plots_;
  Drawing drawing_;
};

}  // namespace

Drawing lay_out(const Figure& figure) { return Page(figure).draw(); }

}  // namespace stencilbench
