#include "report/plots/figures.hpp"

#include <set>

#include "report/plots/figure.hpp"
#include "report/plots/gnuplot.hpp"
#include "report/plots/layout.hpp"
#include "report/plotted_run.hpp"
#include "report/wrapping.hpp"
#include "results/case_facts.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"
#include "testing/environment.hpp"
#include "testing/testing.hpp"

namespace stencilbench {
namespace {

using ::testing::AnyOf;
using ::testing::Contains;
using ::testing::StartsWith;

Figure figure_named(const FigureSources& sources, const std::string& name) {
  const FigureSet set = make_figures(sources);
  for (const Figure& figure : set.figures) {
    if (figure.name == name) return figure;
  }
  throw std::runtime_error("no figure " + name + "; left out: " + join(set.left_out, "; "));
}

/// "place series value" for each point.
std::vector<std::string> points_of(const Figure& figure) {
  std::vector<std::string> points;
  for (const FigureSeries& series : figure.series) {
    for (const FigurePoint& point : series.points) {
      const bool bars = figure.kind == Figure::Kind::bars;
      points.push_back(fmt::format(
          "{} {} {}",
          bars ? figure.ticks.at(static_cast<std::size_t>(point.place)).label : fmt::format("{}", point.place),
          series.name, point.figure ? fmt::format("{:.3g}", point.figure->value) : point.note));
    }
  }
  return points;
}

Run imported_timers(const Details& stated) {
  Run timers{.info = {.id = 8, .origin = "bencher", .settings = {{"imported_file", "icon.json"}}}};
  for (const char* name : {"a", "timer_of_b"})
    timers.cases.push_back({.name = name, .status = CaseStatus::timed, .samples = {{0, 0, 6e-3}}, .details = stated});
  timers.cases[1].details[fact::stands_for] = "b.v";
  return timers;
}

const Details like_the_run = {
    {fact::grid, "R2B4"}, {fact::levels, "80"}, {fact::device, "zen 5"}, {fact::directives, "OpenACC"}};

TEST(Figures, SpeedupHasIntervalsAMeanAndItsConditions) {
  auto run = plotted_run();
  CaseResult& failed = add_plotted(run, plotted_config("wrong"), 0);
  failed.status = CaseStatus::failed;
  const Figure figure = figure_named({run}, "speedup-cpu-R2B4-L80");
  EXPECT_THAT(points_of(figure), ElementsAre("a.v fusion=on 2", "b.v fusion=on 8", "lone.v fusion=on no reference time",
                                             "wrong.v fusion=on no figure: the case is failed"));
  const Interval interval = figure.series[0].points[0].figure.value().interval.value();
  EXPECT_LT(interval.low, 2);
  EXPECT_GT(interval.high, 2);
  ASSERT_EQ(figure.marks.size(), 2);
  EXPECT_EQ(figure.marks[0].to, 1);
  EXPECT_NEAR(figure.marks[1].to, 4, 1e-9);
  EXPECT_EQ(figure.title, "Speedup over the OpenMP references, fusion=on");
  EXPECT_THAT(figure_csv(figure), AllOf(HasSubstr("\r\n\"a.v\",\"fusion=on\",2,1.99"),
                                        HasSubstr(",measured,\"Zen 5\",\"R2B4\",80,\"Measured in run 7")));
}

TEST(Figures, FusionAndBandwidthAreDrawnAndTheRestIsExplained) {
  const auto run = plotted_run();
  EXPECT_THAT(points_of(figure_named({run}, "fusion-cpu-R2B4-L80")),
              ElementsAre("a.v fusion=off 1", "a.v fusion=on 3", "b.v fusion=on no time with fusion=off",
                          "lone.v fusion=on no time with fusion=off"));
  EXPECT_THAT(points_of(figure_named({run}, "bandwidth-cpu-R2B4-L80")),
              AllOf(Contains("a.v fusion=on 50"), Contains("a.v OpenMP reference 25")));
  EXPECT_THAT(make_figures({run}).left_out, ElementsAre(StartsWith("precision: "), StartsWith("chiplets: "),
                                                        StartsWith("sweep: "), StartsWith("history: ")));
}

TEST(Figures, ASweepFindsItsDefaultAndLeavesTheMeanAlone) {
  auto run = plotted_run();
  run.cases[1].details[fact::scalars] = "n=3 share=0.05 pattern=clustered";
  for (const auto& [share, pattern] : {std::pair("0.5", ""), {"0.01", ""}, {"0.5", "random"}, {"", "random"}}) {
    CaseConfig config = plotted_config("a");
    if (*share != 0) config.axes["share"] = share;
    if (*pattern != 0) config.axes["pattern"] = pattern;
    add_plotted(run, config, *pattern != 0 ? 9e-3 : 5e-3).details = {{fact::scalars, "share=0.05 pattern=clustered"}};
  }
  EXPECT_THAT(points_of(figure_named({run}, "sweep-share-a.v-cpu-R2B4-L80")),
              ElementsAre("0.01 fusion=on, pattern=clustered 5", "0.05 fusion=on, pattern=clustered 1",
                          "0.5 fusion=on, pattern=clustered 5", "0.05 fusion=on, pattern=random 9",
                          "0.5 fusion=on, pattern=random 9"));
  EXPECT_EQ(figure_named({run}, "speedup-cpu-R2B4-L80").ticks.size(), 3);
}

TEST(Figures, GpuFiguresSayWhetherTheyAreMeasuredOrModelled) {
  stencilbench::Run run{plotted_run().info};
  for (const int chiplets : {6, 1}) {
    add_plotted(run, on_gpu(plotted_config("a"), "emulated", chiplets), 0).metrics["modelled_bytes"] = 3e7 / chiplets;
    add_plotted(run, on_gpu(plotted_config("a"), "cuda", chiplets), 1e-3 / chiplets).details[fact::device] =
        "NVIDIA H100";
  }
  add_plotted(run, on_gpu(plotted_config("a", "none"), "cuda"), 3e-3);
  add_plotted(run, on_gpu(plotted_config("a"), "hip"), 0).metrics["registers"] = 64;

  const Figure modelled = figure_named({run}, "chiplets-emulated-mi300a-R2B4-L80");
  EXPECT_THAT(points_of(modelled), ElementsAre("a.v 1 chiplet 3", "a.v 6 chiplets 0.5"));
  EXPECT_THAT(modelled.origin, ElementsAre(StartsWith("MODELLED")));
  EXPECT_THAT(figure_csv(modelled), AllOf(HasSubstr(",modelled,"), Not(HasSubstr(",measured,"))));
  const Figure measured = figure_named({run}, "chiplets-cuda-h100-R2B4-L80");
  EXPECT_THAT(points_of(measured), ElementsAre("a.v 1 chiplet 1", "a.v 6 chiplets 6"));
  EXPECT_THAT(conditions_text(measured.conditions), HasSubstr("NVIDIA H100"));
  EXPECT_THAT(figure_named({run}, "speedup-cuda-h100-R2B4-L80").title, HasSubstr("OpenACC"));
  EXPECT_EQ(make_figures({run}).figures.size(), 3);

  for (const auto& [device, drawn] : {std::pair("h100", 3U), {"h200", 2U}, {"NVIDIA", 2U}}) {
    const auto timers = imported_timers({{fact::grid, "R2B4"}, {fact::levels, "80"}, {fact::device, device}});
    EXPECT_EQ(make_figures({run, {&timers}}).figures.size(), drawn) << device;
  }
}

TEST(Figures, ImportedTimersAreTheReferenceByNameOrByMap) {
  auto run = plotted_run();
  const auto timers = imported_timers(like_the_run);
  const Figure figure = figure_named({run, {&timers}}, "speedup-cpu-R2B4-L80");
  EXPECT_THAT(points_of(figure),
              ElementsAre("a.v fusion=on 6", "b.v fusion=on 12", "lone.v fusion=on no reference time"));
  EXPECT_THAT(figure.origin, ElementsAre(HasSubstr("run 7"), AllOf(HasSubstr("OpenACC"), HasSubstr("icon.json"))));
  EXPECT_EQ(figure.warning, "");

  CaseConfig other = plotted_config("a");
  other.variant = "w";
  add_plotted(run, other, 1e-3);
  EXPECT_THAT(points_of(figure_named({run, {&timers}}, "speedup-cpu-R2B4-L80")),
              Contains("a.v fusion=on no reference time *"));
}

TEST(Figures, NoRatioCrossesConditionsUnlessTheUserInsists) {
  const auto run = plotted_run();
  for (const std::string key : {"grid", "levels", "device"}) {
    for (const char* value : {"65", ""}) {
      auto stated = like_the_run;
      stated[DetailKey(key)] = value;
      const auto timers = imported_timers(stated);
      const FigureSet set = make_figures({run, {&timers}});
      EXPECT_THAT(set.figures.at(0).name, StartsWith("fusion"));
      EXPECT_THAT(set.left_out.at(0), HasSubstr("no ratio is drawn against run 8: " + key));
      EXPECT_THAT(figure_named({run, {&timers, true}}, "speedup-cpu-R2B4-L80").warning, HasSubstr(key));
    }
  }
}

TEST(Figures, OneImportIsDrawnOverAnotherUnlessTheyContradict) {
  stencilbench::Run dace{{.id = 9, .origin = "gt4py", .settings = {{"imported_file", "dace.json"}}}};
  for (const char* name : {"a/lam=1", "b", "c", "a.part"})
    dace.cases.push_back({.name = name, .status = CaseStatus::timed, .samples = {{0, 0, 2e-3}}});
  dace.cases.back().details[fact::summed_into] = "c";
  auto icon = imported_timers(like_the_run);
  const Figure figure = figure_named({dace, {&icon}}, "speedup");
  EXPECT_THAT(points_of(figure), ElementsAre("a/lam=1 dace.json 3", "b dace.json 3", "c dace.json no reference time"));
  EXPECT_EQ(figure.title, "Speedup of dace.json over icon.json (OpenACC)");
  EXPECT_THAT(figure.warning, HasSubstr("do not state them: grid, levels, device"));

  for (CaseResult& result : dace.cases) result.details.insert(like_the_run.begin(), like_the_run.end());
  EXPECT_EQ(figure_named({dace, {&icon}}, "speedup-R2B4-L80").warning, "");
  for (CaseResult& result : icon.cases) result.details[fact::levels] = "65";
  EXPECT_THAT(make_figures({dace, {&icon}}).left_out, ElementsAre(HasSubstr("levels '80' against '65'")));

  // A dot in a timer's name does not make it a variant.
  dace.cases = {{.name = "a.part", .status = CaseStatus::timed, .samples = {{0, 0, 2e-3}}}};
  EXPECT_THAT(make_figures({dace, {&icon}}).left_out, ElementsAre(HasSubstr("--map")));
}

TEST(Figures, ForeignCodeStandsOnEitherSide) {
  auto run = plotted_run();
  add_foreign(run, "a", "dace", 4e-3);
  add_foreign(run, "a", "icon", 8e-3);
  EXPECT_THAT(points_of(figure_named({run}, "speedup-cpu-R2B4-L80")),
              AllOf(Contains("a.v fusion=on 2"), Contains("a.v foreign=dace 0.5")));
  EXPECT_THAT(points_of(figure_named({run}, "speedup-over-foreign-dace-cpu-R2B4-L80")),
              AllOf(Contains("a.v fusion=on 4"), Contains("b.v fusion=on no foreign=dace time")));
  EXPECT_THAT(
      points_of(figure_named({.run = run, .of = "dace", .over = "icon"}, "speedup-over-foreign-icon-cpu-R2B4-L80")),
      ElementsAre("a.v foreign=dace 2"));
  EXPECT_THAT(points_of(figure_named({run}, "bandwidth-cpu-R2B4-L80")), Contains("a.v foreign=dace 12.5"));
  const auto timers = imported_timers(like_the_run);
  EXPECT_THAT(points_of(figure_named({.run = run, .reference = {&timers}, .of = "dace"}, "speedup-cpu-R2B4-L80")),
              ElementsAre("a.v foreign=dace 1.5"));
  EXPECT_THAT(user_error_of([&] { require_side("--of", run, "dac"); }), HasSubstr("it has foreign=dace, foreign=icon"));
}

TEST(Figures, PrecisionsAreSetAgainstDoubleAndSayIfTheyWereNotPaired) {
  auto run = plotted_run();
  CaseConfig single = plotted_config("a");
  single.axes["precision"] = "single";
  add_plotted(run, single, 0.5e-3);
  const Figure apart = figure_named({run}, "precision-cpu-R2B4-L80");
  EXPECT_THAT(points_of(apart), Contains("a.v single 2"));
  EXPECT_THAT(apart.notes, Contains(HasSubstr("timed apart")));
  run.cases.back().metrics["speedup_over_double"] = 1.8;
  const Figure paired = figure_named({run}, "precision-cpu-R2B4-L80");
  EXPECT_THAT(points_of(paired), Contains("a.v single 1.8"));
  EXPECT_THAT(paired.notes, Not(Contains(HasSubstr("timed apart"))));
}

TEST(Figures, AFusionModeKeepsItsColour) {
  auto run = plotted_run();
  add_plotted(run, plotted_config("a", "greedy"), 1e-3);
  add_foreign(run, "a", "dace", 4e-3);
  std::map<std::string, std::set<int>> colours;
  std::map<int, std::set<std::string>> names;
  for (const char* of : {"", "greedy", "off"}) {
    for (const Figure& figure : make_figures({.run = run, .of = of}).figures) {
      for (const FigureSeries& series : figure.series) {
        colours[series.name].insert(series.colour);
        names[series.colour].insert(series.name);
      }
    }
  }
  EXPECT_THAT(colours,
              AllOf(::testing::SizeIs(5), ::testing::Each(::testing::Pair(::testing::_, ::testing::SizeIs(1)))));
  EXPECT_EQ(names.size(), 5);
}

TEST(Figures, ATalkGetsATitleSortedBarsAndShortNames) {
  const auto run = plotted_run();
  Figure plain = figure_named({run}, "speedup-cpu-R2B4-L80");
  plain.ticks[0].label = "a.default x=1";
  plain.ticks[1].label = "b.defaults";
  const Figure figure = restyled(plain, {"Faster", true, true, true});
  EXPECT_THAT(points_of(figure), ElementsAre("b.defaults fusion=on 8", "a x=1 fusion=on 2"));
  EXPECT_EQ(figure.title, "Faster");
  EXPECT_EQ(figure.subtitle, plain.title);
  EXPECT_THAT(figure.notes, Contains("Left out: 1 row without a figure."));
  EXPECT_EQ(points_of(restyled(plain, {})), points_of(plain));
}

TEST(Figures, HistoryMarksTheStepOfThisMachine) {
  const auto run = plotted_run();
  Series series{run.cases[1].name, run.info.machine, 2, CacheState::cold, {}};
  Dice dice(1);
  for (int i = 0; i < 40; ++i) {
    series.points.push_back({.run_id = i + 1,
                             .started_at = "2026-01-01",
                             .bundle_digest = i < 25 ? "old" : "new",
                             .seconds = (i < 25 ? 1 : 1.2) * (1 + 0.002 * dice.normal())});
  }
  Series elsewhere = series;
  elsewhere.machine.fingerprint = "other";
  elsewhere.points.resize(20);
  const std::vector<SeriesHistory> all = analyse_history({series, elsewhere});
  const Figure figure =
      figure_named({run, {}, histories_of(run, all, {})}, "history-a.v-generated-cpu-R2B4-L80-fusion-on");
  ASSERT_EQ(figure.marks.size(), 1);
  EXPECT_EQ(figure.marks[0].to, 25);
  EXPECT_THAT(figure.ticks.at(0).label, StartsWith("run 1\n"));
  EXPECT_THAT(figure.notes, ElementsAre(AllOf(HasSubstr("% step"), HasSubstr("cause: code"))));
}

TEST(Figures, AGridFileIsNamedBesideItsHash) {
  auto run = plotted_run();
  CaseConfig config = plotted_config("a");
  config.grid = "file:0a1b";
  CaseResult& result = add_plotted(run, config, 1e-3);
  result.details[fact::grid] = "/grids/ch1.nc";
  EXPECT_THAT(conditions_text(case_conditions(run.info, result)), HasSubstr("Grid: ch1.nc (file:0a1b), 80 levels."));
}

TEST(Figures, LongNamesBreakAtSeparatorsAndLoseNothing) {
  EXPECT_THAT(wrap_text("apply_diffusion_to_theta.lam x=1", 20), ElementsAre("apply_diffusion_to_", "theta.lam x=1"));
  EXPECT_THAT(wrap_text("ééééé", 5), ElementsAre("éé", "éé", "é"));
  EXPECT_EQ(wrap_lines("short\n  one two three four\n", 16), "short\n  one two\n      three four\n");
}

TEST(Figures, GnuplotDrawsAwkwardNamesAsText) {
  SKIP_WITHOUT_GNUPLOT();
  auto run = plotted_run();
  add_plotted(run, plotted_config(awkward_name), 1e-3);
  Figure figure = figure_named({run}, "bandwidth-cpu-R2B4-L80");
  figure.title = figure.series[0].name = figure.value_label = awkward_name;
  const auto files = render_figure(figure, {"svg", "png", "pdf"});
  EXPECT_THAT(files.at("png"), StartsWith("\x89PNG"));
  EXPECT_THAT(files.at("pdf"), StartsWith("%PDF"));
  EXPECT_THAT(files.at("svg"), AllOf(HasSubstr(R"(it's"&lt;b>&amp;amp;&lt;/script>`touch x`@m\n%s{_}.v)"),
                                     HasSubstr("Grid: R2B4, 80 levels."), Not(HasSubstr("<b>"))));
}

Figure bars_named(const std::vector<std::string>& names) {
  Figure figure{.name = "bars", .series = {{.name = "one"}}};
  for (const std::string& name : names) {
    const auto place = static_cast<double>(figure.ticks.size());
    figure.ticks.push_back({place, name});
    figure.series[0].points.push_back({place, Measured{1 + place}});
  }
  return figure;
}

TEST(Figures, ABarIsMarkedIfEitherOfItsTimesIsDisturbed) {
  auto run = plotted_run();
  const auto drawn = [&](const char* name) { return lay_out(figure_named({run}, name), 1200).commands; };
  EXPECT_THAT(drawn("speedup-cpu-R2B4-L80"), Not(AnyOf(HasSubstr("disturbed"), HasSubstr("fillstyle empty"))));
  // The reference of `a`.
  run.cases[2].details[fact::disturbance] = "other work";
  const Figure figure = figure_named({run}, "speedup-cpu-R2B4-L80");
  EXPECT_THAT(mapped(figure.series[0].points, &FigurePoint::disturbed), ElementsAre(true, false, false));
  EXPECT_THAT(figure_csv(figure), AllOf(HasSubstr(",disturbed,"), HasSubstr(",measured,")));
  EXPECT_THAT(drawn("speedup-cpu-R2B4-L80"),
              AllOf(HasSubstr("2.00x [1.99x, 2.01x] disturbed"), HasSubstr("fillstyle empty"),
                    HasSubstr("Hollow bars, 1 of 2, rest on a disturbed time.")));
  EXPECT_THAT(drawn("bandwidth-cpu-R2B4-L80"), HasSubstr("Hollow bars, 1 of 5,"));
  EXPECT_THAT(drawn("fusion-cpu-R2B4-L80"), Not(HasSubstr("Hollow bars")));
  run.cases[0].details[fact::disturbance] = "other work";
  EXPECT_THAT(drawn("fusion-cpu-R2B4-L80"), HasSubstr("Hollow bars, 2 of 2,"));

  run.cases[1].details[fact::scalars] = "share=0.05";
  CaseConfig swept = plotted_config("a");
  swept.axes["share"] = "0.5";
  add_plotted(run, swept, 1e-3).details[fact::disturbance] = "other work";
  EXPECT_THAT(drawn("sweep-share-a.v-cpu-R2B4-L80"),
              AllOf(HasSubstr("Ringed points, 1 of 2,"), HasSubstr("pointtype 6")));
}

TEST(Figures, NoNameBreaksTheSvg) {
  SKIP_WITHOUT_GNUPLOT();
  const std::string svg = render_figure(bars_named({"f<a[b[0]]>", "&#x1;", "u\xEF\xBF\xBF"}), {"svg"}).at("svg");
  EXPECT_THAT(svg, AllOf(HasSubstr("f&lt;a[b[0]]&gt;"), HasSubstr("&amp;#x1;"), HasSubstr("u?")));
}

TEST(Figures, ManyRowsFillOneSvgAndSeveralImages) {
  SKIP_UNLESS_FULL();
  SKIP_WITHOUT_GNUPLOT();
  std::vector<std::string> names(1000);
  for (std::size_t i = 0; i < names.size(); ++i) names[i] = fmt::format("timer{}.", i);
  Figure figure = bars_named(names);
  // The last page has no bar.
  for (std::size_t i = 900; i < names.size(); ++i) figure.series[0].points[i].figure.reset();
  const auto files = render_figure(figure, {"svg", "png", "pdf"});
  for (const char* page : {"png", "2.png", "3.png"}) EXPECT_THAT(files.at(page), StartsWith("\x89PNG"));
  EXPECT_THAT(files.at("3.pdf"), StartsWith("%PDF"));
  const std::string& script = files.at("gp");
  for (const std::string& name : names) {
    EXPECT_NE(files.at("svg").find(name), std::string::npos) << name;
    EXPECT_NE(script.find(name), script.rfind(name)) << name << " is on no page";
  }
}

}  // namespace
}  // namespace stencilbench
