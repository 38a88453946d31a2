// Bencher Metric Format: {"name": {"measure": {"value": number}}}.

#include <algorithm>

#include "results/import/formats.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline results {
namespace {

bool has_measure(const JsonValue& benchmark) {
  const std::vector<JsonValue> measures = benchmark.children();
  return std::ranges::any_of(measures, [](const JsonValue& one) { return one["value"].exists(); });
}

}  // namespace

bool read_bencher(const JsonValue& root, Collector& collector) {
  const std::vector<JsonValue> benchmarks = root.children();
  if (!root.is_object() || std::ranges::none_of(benchmarks, has_measure)) return false;
  std::int64_t without_latency = 0;
  for (const JsonValue& benchmark : benchmarks) {
    const JsonValue latency = benchmark["latency"].exists() ? benchmark["latency"] : benchmark["Latency"];
    if (!latency.exists()) {
      ++without_latency;
      continue;
    }
    // Bencher expects nanoseconds, but ICON's timers come in milliseconds and the format cannot tell.
    const std::string unit = latency["unit"].text() + latency["units"].text();
    collector.add_summary(benchmark.key(), {latency["value"].number(), unit}, "latency");
    if (latency["value"].number() == 0) collector.set_negligible(benchmark.key(), too_short_message);
    collector.set_calls(benchmark.key(), benchmark["num_calls"]["value"].number());
  }
  if (without_latency == std::ssize(benchmarks)) collector.refuse("holds no usable timing: no 'latency' measure");
  if (without_latency > 0) {
    collector.note(fmt::format("left out {} without a 'latency' measure", counted(without_latency, "benchmark")));
  }
  return true;
}

}  // namespace stencilbench::inline results
