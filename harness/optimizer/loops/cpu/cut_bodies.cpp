#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "optimizer/loops/rewrites.hpp"

namespace stencilbench::loops {
namespace {

using ir::Expr;

/// More would push the columns that the loops read out of the first-level cache.
constexpr std::size_t most_buffers = 16;

/// A body as a sequence of steps, which are the values that a buffer could hold. Whatever lies between steps, such as
/// loads, masks and branches, is done again by each loop that needs it.
class Steps {
 public:
  Steps(const ir::Program& program, const ir::Body& body) {
    const auto scopes = ir::scopes_of(body, ir::Branches::lazy);
    const std::vector<Expr> values = ir::distinct_values(ir::roots_of(body));
    std::set<std::string> memory_read;
    for (const Expr& value : values) {
      if (value->op == ir::Op::load) memory_read.insert(program.storage_of(value->name));
      Life& life = lives_[value];
      for (const Expr& operand : value->operands) life.ready = std::max(life.ready, lives_[operand].ready);
      life.is_step = value->on_level && ir::is_arithmetic(value->op) && scopes.scope_of(value) == 0 &&
                     (value->type == ValueType::real || value->type == ValueType::single);
      if (!life.is_step) continue;
      life.ready = steps_.size();
      steps_.push_back(value);
    }
    for (const ir::Assignment& store : body) {
      // A later loop must not read what an earlier one has overwritten.
      const std::size_t at = memory_read.contains(program.storage_of(store.field))
                                 ? steps_.size()
                                 : std::max(lives_[store.value].ready, lives_[store.condition].ready);
      stores_[store.field] = at;
      use(store.value, at, at);
      use(store.condition, at, at);
    }
    for (auto value = values.rbegin(); value != values.rend(); ++value) {
      const Life life = lives_[*value];
      for (const Expr& operand : (*value)->operands)
        use(operand, life.is_step ? life.ready : life.first_use, life.is_step ? life.ready : life.last_use);
    }
  }

  std::size_t position_of_store(const std::string& field) const { return stores_.at(field); }
  std::size_t first_use(const Expr& load) const { return lives_.at(load).first_use; }

  /// The steps before the cut that are needed after it.
  std::vector<Expr> live_across(std::size_t cut) const {
    std::vector<Expr> live(steps_.begin(), steps_.begin() + static_cast<std::ptrdiff_t>(cut));
    std::erase_if(live, [&](const Expr& step) { return lives_.at(step).last_use < cut; });
    return live;
  }

  /// Cuts the work into about equal shares, each where the fewest values need a buffer.
  std::vector<std::size_t> cuts(int loops) const {
    std::vector<double> work_before = {0};
    for (const Expr& step : steps_) work_before.push_back(work_before.back() + work_of(step));
    std::map<int, std::pair<std::pair<std::size_t, double>, std::size_t>> best;
    for (std::size_t cut = 1; cut < steps_.size(); ++cut) {
      const double shares = work_before[cut] / work_before.back() * loops;
      const int nearest = static_cast<int>(std::lround(shares));
      const std::pair cost(live_across(cut).size(), std::abs(shares - nearest));
      if (nearest == 0 || nearest == loops || cost.first > most_buffers / (loops - 1)) continue;
      if (!best.contains(nearest) || cost < best[nearest].first) best[nearest] = {cost, cut};
    }
    std::vector<std::size_t> chosen;
    chosen.reserve(best.size());
    for (const auto& entry : best) chosen.push_back(entry.second.second);
    return chosen;
  }

 private:
  /// In positions of steps.
  struct Life {
    bool is_step = false;
    std::size_t ready = 0;
    std::size_t first_use = std::numeric_limits<std::size_t>::max();
    std::size_t last_use = 0;
  };

  static double work_of(const Expr& step) {
    return step->op == ir::Op::divide || step->op == ir::Op::sqrt || step->op == ir::Op::math ? 10 : 1;
  }

  void use(const Expr& value, std::size_t first, std::size_t last) {
    Life& life = lives_[value];
    life.first_use = std::min(life.first_use, first);
    life.last_use = std::max(life.last_use, last);
  }

  std::vector<Expr> steps_;
  std::map<Expr, Life> lives_;
  std::map<std::string, std::size_t> stores_;
};

class BodyCutter {
 public:
  BodyCutter(Nest& nest, const ir::Map& map) : nest_(nest), map_(map) {}

  Block cut(Statement vectors) {
    const Statement together = vectors.body.back();
    const Steps steps(nest_.program, *together.as<Together>()->body);
    const std::vector<std::size_t> cuts = steps.cuts(nest_.schedule.loops_per_body);
    if (cuts.empty()) return only(std::move(vectors));

    std::vector<Block> parts = dealt_out(together.body, steps, cuts);
    const Value k = level_variable();
    const Value first = nest_.fresh("first_level", index_type, Varies::always);
    Block loops = {Let{first, k}};
    Block buffered;
    std::set<Expr> held;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      vectors.body = buffered;
      for (const Expr& step : part < cuts.size() ? steps.live_across(cuts[part]) : std::vector<Expr>()) {
        if (!held.insert(step).second) continue;
        const Value place = read(buffer(held.size(), step->type), formula(ir::level()));
        parts[part].emplace_back(Store{place, formula(step)});
        buffered.emplace_back(Known{step, place});
      }
      vectors.body.emplace_back(Together{}, parts[part]);
      if (part > 0) loops.emplace_back(Store{k, first});
      loops.push_back(vectors);
    }
    return loops;
  }

 private:
  /// A prefetch goes with the first use of its load, or else with the store that follows it.
  static std::vector<Block> dealt_out(const Block& statements, const Steps& steps,
                                      const std::vector<std::size_t>& cuts) {
    std::vector<Block> parts(cuts.size() + 1);
    std::size_t position = 0;
    for (auto statement = statements.rbegin(); statement != statements.rend(); ++statement) {
      if (const auto* store = statement->as<Store>()) position = steps.position_of_store(store->field);
      const auto* prefetch = statement->as<Prefetch>();
      if (prefetch != nullptr && prefetch->beside) position = steps.first_use(prefetch->beside->formula);
      prepend(parts[std::upper_bound(cuts.begin(), cuts.end(), position) - cuts.begin()], {*statement});
    }
    return parts;
  }

  /// All pieces of the map share the buffers.
  Value buffer(std::size_t number, ValueType type) {
    Value& known = buffers_[{number, type}];
    if (known) return known;
    known = nest_.fresh("passed_on", {type, Form::pointer}, Varies::never);
    nest_.allocate_columns(known, map_.body[0].field, 1);
    return known;
  }

  Nest& nest_;
  const ir::Map& map_;
  std::map<std::pair<std::size_t, ValueType>, Value> buffers_;
};

}  // namespace

void cut_bodies(Nest& nest) {
  if (nest.schedule.loops_per_body == 1) return;
  for_each_map(nest, [&](const ir::Map& map, Statement& /*region*/, Statement& elements) {
    BodyCutter cutter(nest, map);
    replace_each(elements.body, [&](Statement statement) {
      const bool is_piece = statement.as<Loop>() != nullptr && statement.as<Loop>()->resumes;
      return is_piece ? cutter.cut(std::move(statement)) : only(std::move(statement));
    });
  });
}

}  // namespace stencilbench::loops
