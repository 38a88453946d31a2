#include "driver/jobs/loop_profile.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <span>
#include <utility>

#include "device/kernels.hpp"
#include "measure/timing/bandwidth.hpp"
#include "measure/timing/loop_sampler.hpp"
#include "optimizer/codegen/cpu.hpp"
#include "optimizer/ir/compulsory_work.hpp"
#include "optimizer/pipeline.hpp"
#include "results/summary.hpp"
#include "support/lists.hpp"

namespace stencilbench::inline driver {
namespace {

Executable with_marks(const ir::Program& program, const Recipe& recipe, int shares) {
  return Compiler().build(generate_marked_cpu_bundle(program, recipe.options.vector_unit, shares),
                          "the marked kernels");
}

std::vector<double> cold_loop_seconds(const ir::Program& program, const Recipe& recipe, CallData call,
                                      const Team& team) {
  const Executable code = with_marks(program, recipe, 1);
  const std::unique_ptr<Bench> bench = make_cpu_bench(call, team, CacheState::cold, 0);
  bench->add(code, {});
  return sample_loops(
      code, program.maps.size(), [] {},
      [&] {
        bench->time_plainly(0, std::nullopt);
        return 1;
      });
}

/// Repeats a share of the elements that fits the caches, with no store going past them.
std::vector<double> cached_loop_seconds(ir::Program program, const Recipe& recipe, const OpenWorkload& open,
                                        double bytes, const Team& team) {
  constexpr double share_of_caches = 0.25;
  const double room = share_of_caches * static_cast<double>(std::max<std::int64_t>(host_cpu().cache_bytes, 1 << 20));
  const int shares = std::max(static_cast<int>(std::ceil(bytes / room)), 1);
  for (Schedule& schedule : program.schedules) schedule.streamed_outputs.clear();
  const CallData on_entry = open.timed_call(team, 0);
  CallData call = open.timed_call(team, 0);
  Temporaries temporaries(call, team);
  // The share reads steps at neighbours outside it.
  CpuKernels(with_marks(program, recipe, 1), call, temporaries).run();
  const Executable code = with_marks(program, recipe, shares);
  const CpuKernels kernels(code, call, temporaries);
  // Updated again and again, fields would leave the values that the call is about.
  const auto start_again = [&] {
    for (const Argument& field : program.arguments) {
      if (field.role == Role::inout) call.fields.at(field.name).copy_from(on_entry.fields.at(field.name), team);
    }
    kernels.run();
  };
  std::vector<double> seconds = sample_loops(code, program.maps.size(), start_again, [&] {
    constexpr int calls = 8;
    for (int made = 0; made < calls; ++made) kernels.run();
    return calls;
  });
  for (double& of_share : seconds) of_share *= shares;
  return seconds;
}

double probed_rate(const ir::CompulsoryWork& work, const Team& team) {
  constexpr int rounds = 7;
  const Executable code = Compiler().build(bandwidth_probe_bundle(), "the bandwidth probe");
  BandwidthProbe probe(code, work.bytes(), work.written_share(), team, CacheState::cold, 0);
  std::vector<double> seconds(rounds);
  std::ranges::generate(seconds, [&] { return probe.time(); });
  return probe.bytes() / median(seconds);
}

void deal_out_bytes(ir::CompulsoryWork work, const ir::Program& program, std::vector<LoopProfile>& loops) {
  for (std::size_t i = 0; i < loops.size(); ++i) {
    for (const ir::Expr& value : ir::distinct_values(program.maps[i].roots())) {
      if (value->op == ir::Op::load) loops[i].bytes += std::exchange(work.read[value->name], 0);
      if (value->op == ir::Op::neighbour)
        loops[i].bytes += std::exchange(work.read[table_argument(value->table).name], 0);
    }
  }
  for (std::size_t i = loops.size(); i-- > 0;) {
    for (const ir::Assignment& store : program.maps[i].body)
      loops[i].bytes += std::exchange(work.written[store.field], 0);
  }
}

}  // namespace

LoopsProfile profile_loops(const Recipe& recipe, const OpenWorkload& open, const Team& team) {
  Draft draft(recipe, open.mesh, recipe.tuning);
  const std::vector<std::string>& names = draft.kernel_names();
  LoopsProfile profile;
  for (std::size_t kernel = 0; kernel < names.size(); ++kernel) {
    draft.choose(kernel, value_or_empty(recipe.tuning.kernels, names[kernel]));
    const std::span<const ir::Map> maps = draft.program().kernels()[kernel];
    for (const ir::Map& map : maps) profile.loops.push_back({names[kernel], map.name()});
  }
  const ir::Program& program = draft.program();
  const ir::CompulsoryWork work =
      ir::compulsory_work(with_switches_folded(open.program), open.mesh, recipe.options.scalars);
  deal_out_bytes(work, program, profile.loops);
  const std::vector<double> cold = cold_loop_seconds(program, recipe, open.timed_call(team, 0), team);
  profile.bytes_per_second = probed_rate(work, team);
  const std::vector<double> cached =
      cached_loop_seconds(program, recipe, open, static_cast<double>(work.bytes()), team);
  for (std::size_t i = 0; i < cold.size(); ++i) {
    profile.loops[i].cold_seconds = cold[i];
    profile.loops[i].cached_seconds = cached[i];
  }
  return profile;
}

}  // namespace stencilbench::inline driver
