#include "report/plots/figures.hpp"

#include <fmt/core.h>

#include <cctype>
#include <map>
#include <set>
#include <tuple>

#include "report/plots/sections.hpp"
#include "results/shard.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline report {
namespace {

void make_file_names(std::vector<Figure>& figures) {
  constexpr std::size_t longest = 180;
  std::set<std::string> taken;
  for (Figure& figure : figures) {
    std::string stem = figure.name.substr(0, longest);
    for (char& letter : stem) {
      if (std::isalnum(static_cast<unsigned char>(letter)) == 0 && letter != '.' && letter != '_') letter = '-';
    }
    figure.name = stem;
    for (int ordinal = 2; !taken.insert(figure.name).second; ++ordinal)
      figure.name = fmt::format("{}-{}", stem, ordinal);
  }
}

}  // namespace

std::vector<const SeriesHistory*> histories_of(const Run& run, const std::vector<SeriesHistory>& all,
                                               const Aliases& aliases) {
  std::map<std::tuple<std::string, int, std::optional<CacheState>>, const SeriesHistory*> on_this_machine;
  for (const SeriesHistory& history : all) {
    const Series& series = history.series;
    if (series.machine.fingerprint == run.info.machine.fingerprint && !series.points.empty())
      on_this_machine[{series.name, series.threads, series.cache}] = &history;
  }
  return mapped(run.cases, [&](const CaseResult& result) {
    const int threads = result.config ? result.config->threads : 0;
    const auto cache = result.config ? std::optional(result.config->cache) : std::nullopt;
    return on_this_machine[{aliases.current_name(result.name), threads, cache}];
  });
}

FigureSet make_figures(const FigureSources& sources, const std::vector<std::string>& kinds) {
  const std::vector<Section> sections = sections_of(sources.run);
  const bool is_import = sections.empty() && sources.run.info.settings.contains(run_setting::imported_file);
  FigureSet set;
  const auto draw = [&](const std::string& kind, const auto& add, const char* otherwise) {
    if (!contains(kinds, kind)) return;
    const std::size_t before = set.figures.size() + set.left_out.size();
    for (const Section& section : sections) add(section, set);
    if (set.figures.size() + set.left_out.size() == before) set.left_out.push_back(kind + ": " + otherwise);
  };
  if (contains(kinds, "speedup")) add_imported_speedup_figures(sources, set);
  if (set.figures.empty() && set.left_out.empty()) {
    draw(
        "speedup", [&](const Section& section, FigureSet& into) { add_speedup_figures(section, sources, into); },
        is_import ? "an import needs another run to be set against; name it with --reference"
                  : "the run has no two timed implementations to set against each other");
  }
  // Another tool's file has nothing for these.
  if (!is_import) {
    draw("fusion", add_fusion_figure, "no stencil has figures for two modes; run with --fusion off,on,greedy");
    draw("precision", add_precision_figure,
         "no stencil has times for two precisions; run with --precision double,single");
    draw("chiplets", add_chiplet_figure,
         "no stencil has figures for two counts; run a GPU back end with --chiplets 1,6,8");
    draw("sweep", add_sweep_figures, "no stencil has figures for two values of a number; run with --set NAME=V1,V2");
    draw("bandwidth", add_bandwidth_figure, "the run has no timed case with a bandwidth probe");
  }
  // Two tools' timers of one name are not a history.
  if (contains(kinds, "history") && (!is_import || sources.reference.run == nullptr || sources.wants_history))
    add_history_figures(sources, set);
  make_file_names(set.figures);
  return set;
}

}  // namespace stencilbench::inline report
