#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "optimizer/ir/overwrites.hpp"
#include "optimizer/passes/cost_model.hpp"
#include "optimizer/passes/editing.hpp"
#include "optimizer/passes/passes.hpp"
#include "support/text.hpp"

namespace stencilbench::passes {
namespace {

/// Each further call is tried with all before it, so this keeps the time linear.
constexpr int most_calls_in_one = 6;
/// Of the cheaper call's cycles, so that a call of a few levels can join a large one.
constexpr double least_gain = 0.05;

/// Each of its maps computes steps or writes one output, and the steps come first.
struct Call {
  std::vector<ir::Map> maps;
  /// The steps that hold what its earlier parts write.
  std::vector<Argument> new_steps;
  int parts = 1;
};

struct Outcome {
  double cycles = 0;
  /// The temporaries in memory.
  std::size_t arrays = 0;
};

class CallFusion {
 public:
  CallFusion(Program& program, const OptimizerOptions& options, const KernelSettler& settle)
      : program_(program), options_(options), settle_(settle) {}

  void run() {
    std::vector<Call> calls;
    for (const std::span<ir::Map> maps : program_.calls()) calls.push_back({{maps.begin(), maps.end()}});
    program_.maps.clear();
    frame_ = program_;
    frame_.decisions.clear();
    remove_leftovers(frame_);
    Call current = std::move(calls[0]);
    for (std::size_t next = 1; next < calls.size(); ++next) {
      if (absorbs(current, calls[next])) continue;
      std::ranges::move(current.maps, std::back_inserter(program_.maps));
      current = std::move(calls[next]);
    }
    std::ranges::move(current.maps, std::back_inserter(program_.maps));
  }

 private:
  bool is_write(const ir::Map& map) const { return !program_.is_temporary(map.body[0].field); }

  std::string outputs_of(const Call& call) const {
    std::vector<std::string> names;
    for (const ir::Map& map : call.maps) {
      if (is_write(map)) names.push_back(map.name());
    }
    return join(names, "+");
  }

  /// A result of `first`, or a step that follows from one, which `second` reads in another column; or "".
  std::string read_elsewhere(const Call& first, const Call& second) const {
    std::set<std::string> results;
    for (const ir::Map& map : first.maps) {
      if (is_write(map)) results.insert(map.name());
    }
    for (const ir::Map& map : second.maps) {
      for (const ir::Expr& read : map.loads()) {
        if (!results.contains(read->name)) continue;
        if (!ir::in_own_column(read)) return read->name;
        if (is_write(map)) continue;
        for (const ir::Assignment& step : map.body) results.insert(step.field);
      }
    }
    return "";
  }

  /// Moves the value of a write into a step at the end of `both`.
  void store_in_step(ir::Map& write, int reading_call, Call& both) const {
    Argument step = program_.argument(write.name());
    step.role = Role::temporary;
    step.name += fmt::format("_{}", reading_call);
    const auto is_same = [&](const Argument& other) { return other.name == step.name; };
    while (program_.find(step.name) != nullptr || std::ranges::any_of(both.new_steps, is_same)) step.name += "x";
    both.maps.push_back({write.kind, program_.all_elements(step.shape), program_.all_levels(step.shape)});
    both.maps.back().body = {{step.name, std::exchange(write.body[0].value, ir::load_at_own_point(step))}};
    both.new_steps.push_back(step);
  }

  /// One call whose formulas have what `first` writes in place of the reads of it.
  Call joined(const Call& first, const Call& second) const {
    Call both{.parts = first.parts + 1};
    std::vector<std::string> outputs;
    std::map<std::string, std::vector<ir::Map>> writes;
    const auto add = [&](ir::Map map, bool is_output) {
      if (!is_output) return both.maps.push_back(std::move(map));
      if (!writes.contains(map.name())) outputs.push_back(map.name());
      writes[map.name()].push_back(std::move(map));
    };
    for (const ir::Map& map : first.maps) add(map, is_write(map));
    const std::set<std::string> written(outputs.begin(), outputs.end());
    std::set<std::string> in_steps;
    for (const ir::Map& original : second.maps) {
      ir::Map map = original;
      rewrite(map, [&](const ir::Expr& read) {
        if (read->op != ir::Op::load || !written.contains(read->name)) return read;
        ir::Map& write = writes.at(read->name)[0];
        if (in_steps.insert(read->name).second) store_in_step(write, original.call, both);
        return ir::value_after(program_, write, read, read);
      });
      if (!map.body.empty()) add(std::move(map), is_write(original));
    }
    for (const std::string& output : outputs) both.maps.push_back(ir::as_one_write(program_, writes.at(output)));
    for (ir::Map& map : both.maps) map.call = first.maps[0].call;
    return both;
  }

  /// The call as a program of its own, to which the steps of other calls are inputs.
  Program alone(const Call& call) const {
    Program part = frame_;
    part.maps = call.maps;
    part.arguments.insert(part.arguments.end(), call.new_steps.begin(), call.new_steps.end());
    std::set<std::string> known;
    for (const Argument& argument : part.arguments) known.insert(argument.name);
    for (const ir::Map& map : call.maps) {
      for (const ir::Assignment& step : map.body) {
        if (known.insert(step.field).second) part.arguments.push_back(program_.argument(step.field));
      }
      for (const std::string& field : map.fields_read()) {
        if (known.insert(field).second) part.arguments.emplace_back(program_.argument(field)).role = Role::in;
      }
    }
    return part;
  }

  Outcome try_out(const Call& call) const {
    const Program part = settle_(alone(call));
    const auto has_array = [&](const Argument& field) {
      return field.role == Role::temporary && !part.tile_local.contains(field.name) &&
             !part.stored_in.contains(field.name);
    };
    return {cycles_in_call(part, options_), static_cast<std::size_t>(std::ranges::count_if(part.arguments, has_array))};
  }

  FusionVerdict judge(const Outcome& first, const Outcome& second, const Outcome& both) const {
    if (both.arrays > std::max(first.arrays, second.arrays)) return {false, "no, as that takes more temporaries"};
    const double apart = first.cycles + second.cycles;
    const std::string figures = fmt::format("{:.2f} -> {:.2f} estimated cycles a point", apart, both.cycles);
    if (options_.fusion == Fusion::greedy) return {true, "yes, as it is legal: " + figures};
    const bool gains = apart - both.cycles > least_gain * std::min(first.cycles, second.cycles);
    return {gains, (gains ? "yes: " : "no, as it gains too little: ") + figures};
  }

  std::string obstacle(const Call& first, const Call& second) const {
    if (first.parts == most_calls_in_one) return fmt::format("at most {} calls become one", most_calls_in_one);
    const std::string field = read_elsewhere(first, second);
    return field.empty() ? "" : field + " is read in other columns";
  }

  bool absorbs(Call& first, const Call& second) {
    const std::optional<Outcome> known = std::exchange(outcome_, std::nullopt);
    const auto note = [&](const FusionVerdict& verdict) {
      program_.decisions.push_back(
          verdict.on(fmt::format("the call of {} with that of {}", outputs_of(first), outputs_of(second))));
    };
    const std::string why_not = obstacle(first, second);
    Call both = why_not.empty() ? joined(first, second) : Call();
    if (!why_not.empty() || std::ranges::any_of(both.maps, is_oversized)) {
      note({false, "no, as " + (why_not.empty() ? "a kernel would grow too large" : why_not)});
      return false;
    }
    const Outcome of_second = try_out(second);
    const Outcome of_both = try_out(both);
    const FusionVerdict verdict = judge(known ? *known : try_out(first), of_second, of_both);
    note(verdict);
    outcome_ = verdict.fuse ? of_both : of_second;
    if (!verdict.fuse) return false;
    std::ranges::move(std::exchange(both.new_steps, {}), std::back_inserter(program_.arguments));
    first = std::move(both);
    return true;
  }

  Program& program_;
  const OptimizerOptions& options_;
  const KernelSettler& settle_;
  /// The program without maps and temporaries.
  Program frame_;
  /// Of the call that is next asked to absorb another, if it has been tried.
  std::optional<Outcome> outcome_;
};

}  // namespace

Program fuse_calls(Program program, const OptimizerOptions& options, const KernelSettler& settle) {
  if (program.has_several_calls()) CallFusion(program, options, settle).run();
  return program;
}

}  // namespace stencilbench::passes
