#include "driver/jobs/publish.hpp"

#include <algorithm>
#include <functional>

#include "bundle/bundle_format.hpp"
#include "driver/baselines/replay.hpp"
#include "report/html/html_report.hpp"
#include "report/plots/figures.hpp"
#include "report/plots/gnuplot.hpp"
#include "results/shard.hpp"
#include "support/error.hpp"
#include "support/output_folder.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

/// Nothing unless the text is a baseline's name, an id, "latest", or the name of an imported file.
std::optional<std::int64_t> run_named(const Store& store, const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (store.find_baseline(text) || parse_integer(text) || text == "latest") return store.resolve(text);
  std::optional<std::int64_t> found;
  for (const RunListing& run : store.list_runs()) {
    const std::string file = setting_of(run.info, run_setting::imported_file);
    if (!file.empty() && file == std::filesystem::path(text).filename()) found = run.info.id;
  }
  return found;
}

std::int64_t required_run(const Store& store, const std::string& text) {
  if (const auto id = run_named(store, text)) return *id;
  if (std::error_code ignored; std::filesystem::is_regular_file(text, ignored))
    fail("{}: the file has not been imported; see `stencilbench import`", printable(text));
  return store.resolve(text);
}

std::int64_t run_to_show(const Store& store, const PublishOptions& options) {
  if (!options.run.empty()) return required_run(store, options.run);
  const std::int64_t latest = store.resolve("latest");
  if (run_named(store, options.reference) != latest) return latest;
  // The reference has just been imported. Our latest run is set against it, or failing that the import before.
  std::optional<std::pair<bool, std::int64_t>> best;
  for (const RunListing& run : store.list_runs()) {
    if (run.info.id != latest)
      best = std::max(best, std::optional(std::pair(run.info.origin == "stencilbench", run.info.id)));
  }
  if (!best) fail("{}: there is no run to set against run {}", store.path().string(), latest);
  return best->second;
}

/// What both commands read from the database.
struct Publication {
  explicit Publication(const PublishOptions& options)
      : store(Store::open_for_reading(options.database)),
        run(store.load_run(run_to_show(store, options))),
        all_histories(analyse_history(store.series())),
        sources{run, {}, histories_of(run, all_histories, store.aliases()), {}, options.of, options.over} {
    if (options.over.empty() && !run_named(store, options.reference) && has_side(run, options.reference)) {
      sources.over = options.reference;
    } else if (!options.reference.empty()) {
      reference = store.load_run(required_run(store, options.reference));
      sources.reference = {&reference, options.allow_mismatch};
    }
    require_side("--of", run, sources.of);
    require_side("--over", sources.reference.run == nullptr ? run : reference, sources.over);
  }

  Store store;
  Run run;
  Run reference;
  /// Of every case, so that the changes found are those that `history` prints.
  std::vector<SeriesHistory> all_histories;
  FigureSources sources;
};

bool asks_for_speedup(const PublishOptions& options) {
  return !options.reference.empty() || !options.of.empty() || !options.over.empty();
}

ReportFigure report_figure(const Figure& figure) {
  ReportFigure drawn{figure.title, conditions_text(figure.conditions)};
  for (const int width : report_figure_widths) drawn.svgs.push_back(render_figure(figure, {"svg"}, width).at("svg"));
  return drawn;
}

std::optional<std::int64_t> replayed_run(const Store& store, const Run& run) {
  const auto replayed =
      std::ranges::find_if(run.cases, [](const CaseResult& result) { return result.replay.has_value(); });
  if (replayed == run.cases.end()) return std::nullopt;
  for (const RunListing& listing : store.list_runs()) {
    if (listing.info.uuid == replayed->replay->base_run_uuid) return listing.info.id;
  }
  return std::nullopt;
}

/// The last before this one that timed any of its cases on its machine.
std::optional<std::int64_t> previous_run(const FigureSources& sources) {
  const RunInfo& info = sources.run.info;
  std::optional<std::pair<std::string, std::int64_t>> latest;
  for (const SeriesHistory* history : sources.histories) {
    if (history == nullptr) continue;
    for (const SeriesPoint& point : history->series.points) {
      const std::pair when(point.started_at, point.run_id);
      if (when < std::pair(info.started_at, info.id) && (!latest || when > *latest)) latest = when;
    }
  }
  return latest ? std::optional(latest->second) : std::nullopt;
}

void add_comparison(ReportContent& content, const Publication& publication, const std::string& baseline) {
  const Store& store = publication.store;
  std::optional<std::int64_t> base = baseline.empty() ? replayed_run(store, content.run) : store.resolve(baseline);
  content.base_label = store.find_baseline(baseline) ? "the baseline '" + baseline + "'" : "the baseline";
  // A first run is its own baseline, and a comparison with itself says nothing.
  if (!base || *base == content.run.info.id) {
    base = previous_run(publication.sources);
    content.base_label = "the previous run";
  }
  if (base) content.comparison = compare_and_explain(store.load_run(*base), content.run, {}, store);
}

void add_decisions(ReportContent& content, const Store& store) {
  for (const CaseResult& result : content.run.cases) {
    const auto text =
        content.decisions.contains(result.bundle_digest) ? std::nullopt : store.bundle_text(result.bundle_digest);
    if (!text) continue;
    try {
      const Bundle bundle = bundle_from_json(*text, "the stored bundle");
      std::vector<ReportDecision>& decisions = content.decisions[result.bundle_digest];
      for (const Decision& decision : bundle.decisions) decisions.push_back({decision.pass, decision.text});
    } catch (const UserError&) {
      // The report says that the case has no readable code.
    }
  }
}

}  // namespace

PlotFiles write_plots(const PublishOptions& options, const PlotChoices& choices) {
  const std::vector<std::string>& history = choices.history;
  Publication publication(options);
  require_gnuplot();
  const Run& run = publication.run;
  for (const std::string& pattern : history) {
    const auto matches = [&](const SeriesHistory* one) {
      return one != nullptr && names_case(pattern, one->series.name);
    };
    if (std::ranges::none_of(publication.sources.histories, matches))
      fail("--history: '{}' matches no timed case of run {}", pattern, run.info.id);
    publication.sources.wants_history = [&history](const std::string& name) {
      return std::ranges::any_of(history, [&](const std::string& one) { return names_case(one, name); });
    };
  }
  if (asks_for_speedup(options)) {
    const FigureSet speedups = make_figures(publication.sources, {"speedup"});
    if (speedups.figures.empty()) fail("{}", join(speedups.left_out, "\n"));
  }
  for (const std::string& kind : choices.kinds) require_choice("figure", kind, figure_kinds());
  const FigureSet set = make_figures(publication.sources, choices.kinds.empty() ? figure_kinds() : choices.kinds);
  if (set.figures.empty()) fail("run {} allows no figure:\n  {}", run.info.id, join(set.left_out, "\n  "));
  PlotFiles files{.left_out = set.left_out};
  const OutputFolder folder(options.folder);
  for (const Figure& figure : set.figures) {
    for (const char* extension : {".csv", ".gp", ".svg", ".png", ".pdf"}) folder.require_free(figure.name + extension);
  }
  for (const Figure& plain : set.figures) {
    const Figure figure = restyled(plain, choices.style);
    files.figures.push_back(folder / figure.name);
    folder.write(figure.name + ".csv", figure_csv(figure));
    for (const auto& [extension, content] : render_figure(figure, {"svg", "png", "pdf"}))
      folder.write(fmt::format("{}.{}", figure.name, extension), content);
  }
  return files;
}

std::filesystem::path write_report(const PublishOptions& options, const std::string& baseline,
                                   const std::function<void(const std::string&)>& note) {
  const OutputFolder folder(options.folder);
  const std::string page = "index.html";
  folder.require_free(page);
  const Publication publication(options);
  ReportContent content{.run = publication.run, .histories = publication.sources.histories};
  add_comparison(content, publication, baseline);
  add_decisions(content, publication.store);

  // Each case has its history in the table.
  std::vector<std::string> kinds = figure_kinds();
  std::erase(kinds, "history");
  const FigureSet set = make_figures(publication.sources, kinds);
  content.left_out = set.left_out;
  if (asks_for_speedup(options)) std::ranges::for_each(make_figures(publication.sources, {"speedup"}).left_out, note);
  try {
    for (const Figure& figure : set.figures) content.figures.push_back(report_figure(figure));
  } catch (const UserError& error) {
    content.left_out.insert(content.left_out.begin(), error.what());
    note(error.what());
  }
  folder.write(page, html_report(content));
  return folder / page;
}

}  // namespace stencilbench::inline driver
