#include "report/plots/gnuplot.hpp"

#ifdef STENCILBENCH_HAS_GNUPLOT_IOSTREAM
#include <gnuplot-iostream.h>
#endif

#include <algorithm>

#include "report/plots/layout.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench::inline report {
namespace {

/// Cairo draws no image with a longer side.
constexpr int most_png_pixels = 32767;

/// A drawing, and the formats that it is wanted in, each with the ending of its file's name.
struct Sheet {
  Drawing drawing;
  std::vector<std::pair<std::string, std::string>> outputs;
};

/// An SVG can have any height. The other formats get a file for each page: NAME.png, NAME.2.png and so on.
std::vector<Sheet> sheets_of(const Figure& figure, const std::vector<std::string>& formats, int width) {
  constexpr int page_height = 15'000;
  std::vector<Sheet> sheets;
  for (Drawing& page : lay_out_pages(figure, width, page_height)) sheets.push_back({std::move(page), {}});
  const std::size_t pages = sheets.size();
  for (const std::string& format : formats) {
    if (format == "svg" && pages > 1) {
      sheets.push_back({lay_out(figure, width), {{format, format}}});
      continue;
    }
    for (std::size_t i = 0; i < pages; ++i)
      sheets[i].outputs.emplace_back(format, i == 0 ? format : fmt::format("{}.{}", i + 1, format));
  }
  std::erase_if(sheets, [](const Sheet& sheet) { return sheet.outputs.empty(); });
  return sheets;
}

/// Escapes what gnuplot leaves as it is in text, although XML forbids it or takes it for a character reference.
std::string well_formed_svg(const std::string& svg) {
  return replace_all(replace_all(svg, "]]>", "]]&gt;"), "&#x", "&amp;#x");
}

#ifdef STENCILBENCH_HAS_GNUPLOT_IOSTREAM

constexpr bool has_gnuplot_iostream = true;

/// The scales give text and lines the same share of the page in each format.
std::string terminal_for(const std::string& format, const Drawing& drawing) {
  constexpr const char* shared = "noenhanced font 'sans-serif,13' background '#FFFFFF' dashlength 0.7";
  if (format == "svg") return fmt::format("svg size {},{} {}", drawing.width, drawing.height, shared);
  if (format == "png") {
    const double scale = std::min(2.0, static_cast<double>(most_png_pixels - 1) / drawing.height);
    return fmt::format("pngcairo size {0:.0f},{1:.0f} {2} fontscale {3} linewidth {4} pointscale {4}",
                       scale * drawing.width, scale * drawing.height, shared, 0.75 * scale, scale);
  }
  return fmt::format("pdfcairo size {:.3f}in,{:.3f}in {} fontscale 0.5625 linewidth 1.5 pointscale 0.75",
                     drawing.width / 96.0, drawing.height / 96.0, shared);
}

/// To a file and not a pipe, which would lose gnuplot's status and messages.
void write_script(const std::filesystem::path& file, const std::string& name, const std::vector<Sheet>& sheets) {
  gnuplotio::Gnuplot script(">" + file.string());
  script << std::defaultfloat << std::setprecision(9) << "set encoding utf8\n";
  for (const auto& [drawing, outputs] : sheets) {
    for (std::size_t i = 0; i < drawing.blocks.size(); ++i) {
      // send1d ends its data with a line that says "e".
      script << "$data" << i << " << e\n";
      script.send1d(drawing.blocks[i]);
    }
    for (const auto& [format, ending] : outputs) {
      script << fmt::format("set terminal {}\nset output '{}.{}'\n", terminal_for(format, drawing), name, ending);
      script << (format == outputs.front().first ? drawing.commands : "replot\n");
    }
    script << "unset output\nreset\n";
  }
}

#else

constexpr bool has_gnuplot_iostream = false;

void write_script(const std::filesystem::path&, const std::string&, const std::vector<Sheet>&) {
  throw InternalError("a plot was drawn without gnuplot-iostream");
}

#endif

}  // namespace

std::filesystem::path require_gnuplot() {
  if (!has_gnuplot_iostream)
    fail("no plots: built without gnuplot-iostream; install libgnuplot-iostream-dev, then configure and build again");
  const auto program = find_program("gnuplot");
  if (!program) fail("no plots: gnuplot is not on PATH; on Debian, install gnuplot-nox");
  return *program;
}

std::map<std::string, std::string> render_figure(const Figure& figure, const std::vector<std::string>& formats,
                                                 int width) {
  const std::filesystem::path program = require_gnuplot();
  const InterruptGuard guard;
  const ScratchFolder folder;
  const std::string script = figure.name + ".gp";
  const std::vector<Sheet> sheets = sheets_of(figure, formats, width);
  try {
    write_script(folder / script, figure.name, sheets);
  } catch (const std::ios_base::failure& error) {
    fail("{}: cannot write: {}", (folder / script).string(), error.what());
  }
  const double timeout = 120.0 * static_cast<double>(sheets.size());
  const ProcessResult result = run_process({program.string(), "--default-settings", script},
                                           {.folder = folder.path(), .timeout_seconds = timeout});
  if (!result.succeeded())
    fail("{}: gnuplot {}: {:.600}", figure.name, result.how_it_ended(), printable(trim(result.output), true));
  constexpr std::size_t largest_bytes = 500'000'000;
  std::map<std::string, std::string> files = {{"gp", read_file(folder / script, largest_bytes)}};
  for (const Sheet& sheet : sheets) {
    for (const auto& [format, ending] : sheet.outputs) {
      const std::string content = read_file(folder / (figure.name + "." + ending), largest_bytes);
      files[ending] = format == "svg" ? well_formed_svg(content) : content;
    }
  }
  return files;
}

}  // namespace stencilbench::inline report
