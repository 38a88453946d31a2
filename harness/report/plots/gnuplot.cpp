#include "report/plots/gnuplot.hpp"

#ifdef STENCILBENCH_HAS_GNUPLOT_IOSTREAM
#include <gnuplot-iostream.h>
#endif

#include "report/plots/layout.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/interrupt.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

#ifdef STENCILBENCH_HAS_GNUPLOT_IOSTREAM

constexpr bool has_gnuplot_iostream = true;

/// The scales give text and lines the same share of the page in each format.
std::string terminal_for(const std::string& format, const Drawing& drawing) {
  constexpr const char* shared = "noenhanced font 'sans-serif,13' background '#FFFFFF' dashlength 0.7";
  if (format == "svg") return fmt::format("svg size {},{} {}", drawing.width, drawing.height, shared);
  if (format == "png") {
    return fmt::format("pngcairo size {},{} {} fontscale 1.5 linewidth 2 pointscale 2", 2 * drawing.width,
                       2 * drawing.height, shared);
  }
  return fmt::format("pdfcairo size {:.3f}in,{:.3f}in {} fontscale 0.5625 linewidth 1.5 pointscale 0.75",
                     drawing.width / 96.0, drawing.height / 96.0, shared);
}

/// To a file and not a pipe, which would lose gnuplot's status and messages.
void write_script(const std::filesystem::path& file, const Figure& figure, const std::vector<std::string>& formats,
                  int width) {
  const Drawing drawing = lay_out(figure, width);
  gnuplotio::Gnuplot script(">" + file.string());
  script << std::defaultfloat << std::setprecision(9) << "set encoding utf8\n";
  for (std::size_t i = 0; i < drawing.blocks.size(); ++i) {
    // send1d ends its data with a line that says "e".
    script << "$data" << i << " << e\n";
    script.send1d(drawing.blocks[i]);
  }
  for (const std::string& format : formats) {
    script << fmt::format("set terminal {}\nset output '{}.{}'\n", terminal_for(format, drawing), figure.name, format);
    script << (format == formats.front() ? drawing.commands : "replot\n");
  }
  script << "unset output\n";
}

#else

constexpr bool has_gnuplot_iostream = false;

void write_script(const std::filesystem::path&, const Figure&, const std::vector<std::string>&, int) {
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
  try {
    write_script(folder / script, figure, formats, width);
  } catch (const std::ios_base::failure& error) {
    fail("{}: cannot write: {}", (folder / script).string(), error.what());
  }
  const ProcessResult result =
      run_process({program.string(), "--default-settings", script}, {.folder = folder.path(), .timeout_seconds = 120});
  if (!result.succeeded())
    fail("{}: gnuplot {}: {:.600}", figure.name, result.how_it_ended(), printable(trim(result.output), true));
  constexpr std::size_t largest_bytes = 500'000'000;
  std::map<std::string, std::string> files = {{"gp", read_file(folder / script, largest_bytes)}};
  for (const std::string& format : formats)
    files[format] = read_file(folder / (figure.name + "." + format), largest_bytes);
  return files;
}

}  // namespace stencilbench
