#include "driver/jobs/calibrate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>
#include <thread>

#include "driver/build_info.hpp"
#include "driver/sources/sources.hpp"
#include "support/error.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline driver {
namespace {

constexpr std::array slowdowns = {0.0, 0.02, 0.03, 0.05};
/// With fewer, 2% more is not close to a whole number of them.
constexpr double fewest_elements = 200;

void act_as_busy_neighbour(const std::stop_token& stop) {
  std::vector<double> memory(std::size_t{1} << 23U);
  for (std::uint64_t burst = 0; !stop.stop_requested(); burst += 2) {
    const auto some_time = [](std::uint64_t counter) { return static_cast<double>(mix_bits(counter) % 400) * 1e-3; };
    for (const Stopwatch clock; clock.seconds() < some_time(burst);) {
      for (volatile double& value : memory) value = value + 1;
    }
    std::this_thread::sleep_for(std::chrono::duration<double>(some_time(burst + 1)));
  }
}

double domain_elements(const Group& group) {
  return group.scalars.at(builtin::horizontal_end) - group.scalars.at(builtin::horizontal_start);
}

/// The scalars that give this share more elements than the base has. The largest slowdown takes the whole domain.
/// Empty if no argument sets the domain's end, as in a GT4Py program without `domain=`.
Scalars bounds_for(const Group& group, double slowdown) {
  const double elements = std::round(domain_elements(group) / (1 + slowdowns.back()) * (1 + slowdown));
  const Stencil stencil = parse_stencil(group.workload.stencil);
  const Scalars bounds = with_scalars_behind_bounds(
      stencil, {{builtin::horizontal_end, group.scalars.at(builtin::horizontal_start) + elements}});
  return stencil.program.derived_bounds.contains(builtin::horizontal_end) && bounds.size() == 1 ? Scalars() : bounds;
}

/// In random order, so that a calibration that is cut short still has calls of every kind. Each has one case.
std::vector<Group> calls_to_calibrate(const Matrix& matrix, std::mt19937_64& random, Progress& progress) {
  std::vector<Group> groups =
      make_plan(matrix.fused_by_default(), {.home = data_folder(), .for_timing = true}, progress).groups;
  require_timeable(groups, "calibrate");
  const std::string first = groups.at(0).label;
  std::erase_if(groups, [](const Group& group) {
    return group.is_broken || domain_elements(group) < fewest_elements || bounds_for(group, 0).empty();
  });
  if (groups.empty()) fail("{}: the domain has too few elements to add 2% to, or no argument sets its end", first);
  for (Group& group : groups) group.cases.resize(1);
  std::shuffle(groups.begin(), groups.end(), random);
  return groups;
}

/// The same code at other addresses, as any edit would leave it. On a GPU it is only built and loaded apart.
Bundle shifted(Bundle bundle, std::uint64_t padding) {
  if (bundle.backend == Backend::cpu) {
    // That many instructions go before each function, and never run.
    bundle.flags.push_back(fmt::format("-fpatchable-function-entry={0},{0}", padding));
  } else {
    bundle.files.at(bundle.source) += fmt::format("// Build {}.\n", padding);
  }
  return bundle;
}

void require_passed(const Case& entry) {
  if (entry.result.status == CaseStatus::failed) fail("{} failed: {}", entry.result.name, entry.result.message);
  if (entry.result.replay && !entry.replayed) fail("{} failed: {}", entry.result.name, entry.result.replay->note);
}

/// Two builds of one call, validated at each size.
class CalibrationSubject {
 public:
  CalibrationSubject(const Group& call, const GroupMeasurer& measurer) : call_(call) {
    Group built = call;
    built.cases.push_back(call.cases[0]);
    // The first lies anywhere in half a page, and the second in the other half.
    constexpr std::uint64_t half_a_page = 2048;
    const Digest chance = digest_of(call.cases[0].result.name);
    const Bundle& bundle = call.cases[0].bundle();
    built.cases[0].set_bundle(shifted(bundle, 1 + chance.low % half_a_page));
    built.cases[1].set_bundle(shifted(bundle, 1 + half_a_page + chance.high % half_a_page));
    measurer.compile({&built, 1});
    for (const double slowdown : slowdowns) {
      const Scalars bounds = bounds_for(call, slowdown);
      Group sized = built;
      // Scalars that follow from the bound keep their values, as they do in the timing.
      sized.workload.given = bounds;
      sized.workload.given.insert(call.scalars.begin(), call.scalars.end());
      measurer.validate(sized, true);
      for (Case& entry : sized.cases) {
        require_passed(entry);
        entry.implementation.scalars = bounds;
        // Inputs may depend on the bound, and the timed ones are those of the whole domain.
        for (auto& output : entry.implementation.expected) output.second.sums.clear();
        builds_[slowdown].push_back(entry.implementation);
      }
    }
  }

  /// A group that replays either build, at the base's size, beside the other.
  Group trial(double slowdown, std::mt19937_64& random) const {
    const std::size_t base = random() % 2;
    Group group = call_;
    Case& entry = group.cases[0];
    entry.implementation = builds_.at(slowdown)[1 - base];
    entry.replayed = builds_.at(0)[base];
    entry.result.replay = Replay{.outcome = Replay::Outcome::paired};
    return group;
  }

 private:
  Group call_;
  /// By slowdown.
  std::map<double, std::vector<Implementation>> builds_;
};

}  // namespace

Calibration calibrate(const CalibrationRequest& request, Progress& progress) {
  require_valid(request.timing.rule);
  const GroupMeasurer measurer(progress, default_timeout_seconds);
  TimingOptions timing = request.timing;
  std::mt19937_64 random(timing.seed);
  const std::vector<Group> calls = calls_to_calibrate(request.matrix, random, progress);
  Calibration calibration{{}, {host_cpu().fingerprint, host_cpu().description}, timing.rule};
  for (const double slowdown : slowdowns) calibration.series.push_back({slowdown});

  const std::jthread neighbour = request.busy ? std::jthread(act_as_busy_neighbour) : std::jthread();
  std::vector<CalibrationSubject> subjects;
  const Stopwatch total;
  for (int done = 0; done < request.comparisons; ++done) {
    if (total.seconds() > 60.0 * request.minutes) {
      progress.note(
          fmt::format("stopped after {} of {} comparisons; --minutes allows more time", done, request.comparisons));
      break;
    }
    const std::size_t turn = done % calls.size();
    progress.step(fmt::format("[{}/{}] {}", done + 1, request.comparisons, calls[turn].label));
    if (turn == subjects.size()) {
      subjects.emplace_back(calls[turn], measurer);
      calibration.case_names.push_back(calls[turn].cases[0].result.name);
    }
    for (CalibrationSeries& series : calibration.series) {
      Group trial = subjects[turn].trial(series.slowdown, random);
      ++timing.seed;
      const Stopwatch clock;
      measurer.time(trial, timing);
      require_passed(trial.cases[0]);
      series.add(trial.cases[0].result, timing.rule, clock.seconds());
    }
  }
  return calibration;
}

}  // namespace stencilbench::inline driver
