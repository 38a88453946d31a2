#include <cmath>

#include "results/import/benchmark_rows.hpp"
#include "results/import/formats.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

BenchmarkRow row_of_object(const JsonValue& object, std::string place) {
  BenchmarkRow row{std::move(place), {}, object["real_time"].number()};
  for (const JsonValue& member : object.children()) {
    row.fields[member.key()] = member.is_object() ? member.json() : member.text();
  }
  return row;
}

void append_rows(std::vector<BenchmarkRow>& rows, const JsonValue& list) {
  int number = 0;
  for (const JsonValue& object : list.children()) {
    rows.push_back(row_of_object(object, fmt::format("row {} of \"{}\"", ++number, list.key())));
  }
}

void read_benchmark_context(const JsonValue& context, Collector& collector) {
  collector.set_date(context["date"].text());
  // The keys that people pass to --benchmark_context.
  for (const char* key : {"git_hash", "git_sha", "git_commit", "commit"}) {
    if (context[key].exists()) collector.run().info.commit = printable(context[key].text());
  }
  if (!context["num_cpus"].exists()) return;
  // In the words of the CSV's preamble. The clock rate is left out, as it varies from run to run.
  std::vector<std::string> hardware = {context["num_cpus"].text() + " CPUs"};
  for (const JsonValue& cache : context["caches"].children()) {
    hardware.push_back(fmt::format("L{} {} {:.0f} KiB", cache["level"].text(), cache["type"].text(),
                                   std::floor(cache["size"].number() / 1024)));
  }
  collector.set_machine(join(hardware, ", "));
}

/// What our JSON holds and our CSV does not.
void read_exported_context(const JsonValue& own, Run& run) {
  for (const JsonValue& pattern : own["selection"].children()) run.info.selection.push_back(printable(pattern.text()));
  for (const JsonValue& setting : own["settings"].children()) {
    run.info.settings[printable(setting.key())] = printable(setting.text());
  }
  for (const JsonValue& sample : own["bandwidth"].children()) {
    const double rate = sample["bytes_per_second"].number();
    const auto cache = find_named<CacheState>(sample["cache"].text());
    if (!cache || !std::isfinite(rate) || rate <= 0) continue;
    run.bandwidth.push_back({printable(sample["kernel"].text()),
                             static_cast<int>(parse_integer(sample["threads"].text()).value_or(0)), *cache, rate});
  }
}

}  // namespace

bool read_google_benchmark_json(const JsonValue& root, Collector& collector) {
  if (!root["benchmarks"].is_array()) return false;
  std::vector<BenchmarkRow> rows;
  append_rows(rows, root["benchmarks"]);
  if (const JsonValue own = root["context"]["stencilbench"]; own.is_object()) {
    append_rows(rows, root["untimed"]);
    read_exported_context(own, collector.run());
    collect_exported_rows(rows, row_of_object(own, ""), collector);
  } else {
    read_benchmark_context(root["context"], collector);
    collect_benchmark_rows(rows, row_of_object(root["context"], ""), collector);
  }
  return true;
}

}  // namespace stencilbench::inline results
