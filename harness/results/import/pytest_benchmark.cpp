// pytest-benchmark's JSON, whose times are all seconds.

#include <algorithm>
#include <cmath>

#include "results/case_facts.hpp"
#include "results/import/formats.hpp"
#include "support/error.hpp"

namespace stencilbench::inline results {
namespace {

std::string describe_pytest_machine(const JsonValue& machine) {
  const JsonValue cpu = machine["cpu"];
  const std::string brand = cpu["brand_raw"].exists() ? cpu["brand_raw"].text() : cpu["brand"].text();
  if (brand.empty()) return "";
  return cpu["count"].exists() ? fmt::format("{}, {} CPUs", brand, cpu["count"].text()) : brand;
}

/// People shorten `data` by hand, and a part of it has another median than the whole.
bool has_all_rounds(const JsonValue& stats) {
  const std::vector<JsonValue> data = stats["data"].children();
  const auto is_remark = [](const JsonValue& value) { return std::isnan(value.number()) && !value.text().empty(); };
  const bool shortened = stats["rounds"].number() > static_cast<double>(data.size());
  return !data.empty() && !shortened && std::ranges::none_of(data, is_remark);
}

/// pytest-benchmark repeats a short call until a round lasts `min_time`. A count that follows from that changes with
/// the speed of the code, and is no change of method.
std::string iterations_per_round(const JsonValue& benchmark) {
  const JsonValue iterations = benchmark["stats"]["iterations"];
  const double round_over_least =
      iterations.number() * benchmark["stats"]["median"].number() / benchmark["options"]["min_time"].number();
  const bool is_calibrated = round_over_least >= 0.5 && (iterations.number() == 1 || round_over_least <= 20);
  return is_calibrated ? "as calibrated" : iterations.text();
}

void read_pytest_method(const JsonValue& benchmark, const std::string& name, Collector& collector) {
  const JsonValue options = benchmark["options"];
  const std::string warmup = options["warmup"].text();
  collector.state_method(name, "warm-ups", warmup == "false" || warmup == "0" ? "none" : warmup);
  if (collector.case_named(name).details.contains(fact::timer)) {
    collector.state_method(name, "timers", gt4py_compute_timer);
    return;
  }
  collector.state_method(name, "timers", "pytest-benchmark");
  collector.state_method(name, "clocks", options["timer"].text());
  collector.state_method(name, "values of disable_gc", options["disable_gc"].text());
  collector.state_method(name, "iterations per round", iterations_per_round(benchmark));
}

void read_pytest_times(const JsonValue& benchmark, const std::string& name, Collector& collector) {
  const auto add_samples = [&](const JsonValue& list) {
    for (const JsonValue& value : list.children()) collector.add_time(name, {value.number(), "s"});
  };
  const JsonValue stats = benchmark["stats"];
  // icon4py puts GT4Py's own timings here, which leave out Python's overhead.
  const JsonValue gt4py_times = benchmark["extra_info"]["gtx_metrics"];
  if (gt4py_times.is_array() && !gt4py_times.children().empty()) {
    add_samples(gt4py_times);
    collector.case_named(name).details[fact::timer] = "gtx_metrics";
  } else if (has_all_rounds(stats)) {
    add_samples(stats["data"]);
  } else {
    const std::string statistic = std::isfinite(stats["median"].number()) ? "median" : "mean";
    collector.add_summary(name, {stats[statistic].number(), "s"}, statistic);
  }
}

}  // namespace

bool read_pytest_benchmark(const JsonValue& root, Collector& collector) {
  const std::vector<JsonValue> benchmarks = root["benchmarks"].children();
  const auto has_stats = [](const JsonValue& benchmark) { return benchmark["stats"].is_object(); };
  if (std::ranges::none_of(benchmarks, has_stats)) return false;
  collector.set_date(root["datetime"].text());
  collector.set_machine(describe_pytest_machine(root["machine_info"]));
  const std::string commit = root["commit_info"]["id"].text();
  // Outside a checkout the id is a word, such as "unversioned".
  if (!commit.empty() && commit.find_first_not_of("0123456789abcdef") == std::string::npos) {
    collector.run().info.commit = commit;
    collector.run().info.dirty = root["commit_info"]["dirty"].is_true();
  }
  int number = 0;
  for (const JsonValue& benchmark : benchmarks) {
    collector.move_to(fmt::format("benchmark {}", ++number));
    const std::string full_name = benchmark["fullname"].text();
    const std::string name = collector.distinct_name(full_name.empty() ? benchmark["name"].text() : full_name);
    read_pytest_times(benchmark, name, collector);
    read_pytest_method(benchmark, name, collector);
  }
  return true;
}

}  // namespace stencilbench::inline results
