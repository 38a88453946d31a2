#include "optimizer/ir/interpreter.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <utility>

#include "optimizer/ir/arithmetic.hpp"
#include "optimizer/ir/column_evaluator.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/ir/traverse.hpp"

namespace stencilbench::ir {
namespace {

/// The fault of a temporary's point that no map wrote. Each read has the two codes from 2 * (its number + 1).
constexpr Fault never_written = 1;

/// Why an int has no value.
enum class IntFault : std::uint8_t { beyond_32_bits, beyond_64_bits, no_quotient };
constexpr int kinds_of_int_fault = 3;
constexpr std::size_t most_int_places = 1000;
/// Each place of an operation on ints has a code for each kind, from this one on.
constexpr int first_int_fault = std::numeric_limits<Fault>::max() - kinds_of_int_fault * most_int_places;

IntFault fault_of_operation(const Expr& operation) {
  if (operation->op == Op::divide) return IntFault::no_quotient;
  const bool narrows = operation->op == Op::to_int && operation->type == ValueType::integer;
  return narrows ? IntFault::beyond_32_bits : IntFault::beyond_64_bits;
}

const char* what_is_needed(IntFault fault) {
  if (fault == IntFault::beyond_32_bits) return "an int that does not fit in 32 bits";
  if (fault == IntFault::beyond_64_bits) return "int arithmetic that does not fit in 64 bits";
  return "'//' or '%' of ints, but there the divisor is 0, or the quotient is negative and not whole, which Python "
         "rounds down and C cuts towards zero";
}

struct Temporary {
  Layout layout;
  std::optional<Field> values;
  /// A Fault for each value. A vector would be filled by one thread, and in small pages.
  std::optional<Field> faults;

  Fault* faults_at_level_0() const { return static_cast<Fault*>(faults->data()); }
};

/// Where one assignment stores.
struct Destination {
  const Argument* field;
  const Layout* layout;
  Field* values;
  /// From level 0. Temporaries have the first, outputs the second.
  Fault* faults;
  std::uint8_t* written;
  /// The levels that can be written.
  std::int64_t first_level = 0;
  std::int64_t end_level = 0;
  /// For an int that the field cannot hold. Fusion would change whether it wraps.
  Fault too_wide = 0;
  /// A later call writes the output too, so a point without a value may not count.
  bool is_provisional = false;
};

class Interpreter {
 public:
  /// Without `outputs` it only checks.
  Interpreter(const Program& program, const CallData& call, Fields* outputs, const Team& team)
      : program_(program), call_(call), outputs_(outputs), team_(team), scalars_(call.scalars) {
    for (const auto& [name, value] : program.switches) scalars_[name] = value;
  }

  WrittenPoints run() {
    check_bounds(program_, scalars_);
    for (const Argument& argument : program_.arguments) {
      if (argument.is_output()) written_[argument.name].resize(call_.fields.at(argument.name).layout().size());
    }
    plan();
    ensure(outputs_ != nullptr || !program_.has_several_calls(), "only the formulas say whether a call is valid");
    for (const std::span<const Map> maps : program_.calls()) {
      for (const Map& map : maps) {
        run_map(map);
        std::erase_if(temporaries_, [&](const auto& entry) { return last_user_.at(entry.first) == &map; });
      }
      // Where the outputs are the call's own fields, later loads see the stores as it is.
      if (program_.has_several_calls() && outputs_ != &call_.fields) keep_results_of(maps);
    }
    return std::move(written_);
  }

 private:
  void keep_results_of(std::span<const Map> maps) {
    for (const Map& map : maps) {
      for (const Assignment& write : map.body) {
        const Argument& field = program_.argument(write.field);
        if (field.role != Role::inout) continue;
        updated_.try_emplace(field.name, field.type, field.shape, call_.mesh->counts, call_.nlev())
            .first->second.copy_from(outputs_->at(field.name), team_);
      }
    }
  }

  /// Finds the fields whose values are needed, and when each temporary can be freed.
  void plan() {
    for (auto map = program_.maps.rbegin(); map != program_.maps.rend(); ++map) {
      // A scan reads its own results, so wanting one of them can want another.
      for (std::size_t known = ~std::size_t{0}; known != wanted_fields_.size();) {
        known = wanted_fields_.size();
        for (const Expr& value : values_needed(map->roots(), wanted_roots(map->body))) {
          // A read of an inout field wants its value on entry, not its write.
          if (value->op == Op::load && program_.is_temporary(value->name)) wanted_fields_.insert(value->name);
        }
      }
      for (const Assignment& assignment : map->body) {
        last_user_.emplace(program_.storage_of(assignment.field), &*map);
        last_writing_call_.emplace(assignment.field, map->call);
      }
      for (const Expr& value : distinct_values(map->roots())) {
        if (value->op == Op::load) last_user_.emplace(program_.storage_of(value->name), &*map);
        if (is_arithmetic(value->op) && int_places_.size() < most_int_places &&
            number_of(value->place) == int_places_.size())
          int_places_.push_back(value->place);
        if (value->op != Op::load && value->op != Op::neighbour) continue;
        if (read_numbers_.emplace(std::pair(value, map->kind), reads_.size()).second)
          reads_.emplace_back(value, map->kind);
      }
    }
    ensure(2 * reads_.size() + 3 < first_int_fault, "too many distinct reads to interpret");
  }

  std::size_t number_of(Place place) const {
    const auto is_same = [&](Place known) { return known.line == place.line && known.column == place.column; };
    return std::find_if(int_places_.begin(), int_places_.end(), is_same) - int_places_.begin();
  }

  Fault code_of(IntFault fault, Place place) const {
    const std::size_t number = number_of(place) % int_places_.size();
    return static_cast<Fault>(first_int_fault + kinds_of_int_fault * number + static_cast<std::size_t>(fault));
  }

  bool wants(const std::string& field) const {
    return outputs_ != nullptr || wanted_fields_.contains(field) || program_.argument(field).type == ValueType::integer;
  }

  std::vector<Expr> wanted_roots(const Body& body) const {
    std::vector<Expr> roots;
    for (const Assignment& assignment : body) {
      roots.push_back(assignment.condition);
      if (wants(assignment.field)) roots.push_back(assignment.value);
    }
    return roots;
  }

  Destination destination_of(const Assignment& assignment) {
    const Argument& field = program_.argument(assignment.field);
    if (field.is_output()) {
      return {&field, &call_.fields.at(field.name).layout(), outputs_ != nullptr ? &outputs_->at(field.name) : nullptr,
              nullptr, written_.at(field.name).data()};
    }
    const Layout layout(field.shape, call_.mesh->counts, call_.nlev());
    Temporary& temporary = temporaries_.try_emplace(program_.storage_of(field.name), Temporary{layout}).first->second;
    if (!temporary.faults) {
      static_assert(sizeof(Fault) == sizeof(sb::half));
      temporary.faults.emplace(ValueType::half, field.shape, call_.mesh->counts, call_.nlev());
      Fault* const all = temporary.faults_at_level_0() - layout.origin;
      team_.share(layout.size(),
                  [&](std::int64_t begin, std::int64_t end) { std::fill(all + begin, all + end, never_written); });
    }
    if (wants(field.name) && !temporary.values)
      temporary.values.emplace(field.type, field.shape, call_.mesh->counts, call_.nlev());
    return {&field, &temporary.layout, wants(field.name) ? &*temporary.values : nullptr, temporary.faults_at_level_0(),
            nullptr};
  }

  ReadSource source_of(const Expr& read, ElementKind kind) const {
    const auto code = static_cast<Fault>(2 * (read_numbers_.at({read, kind}) + 1));
    ReadSource source{.no_neighbour = code, .no_level = static_cast<Fault>(code + 1)};
    if (read->op == Op::neighbour) return source;
    if (program_.is_temporary(read->name)) {
      const Temporary& temporary = temporaries_.at(program_.storage_of(read->name));
      source.values = temporary.values ? &*temporary.values : nullptr;
      source.layout = &temporary.layout;
      source.faults = temporary.faults_at_level_0();
    } else {
      source.values = updated_.contains(read->name) ? &updated_.at(read->name) : &call_.fields.at(read->name);
      source.layout = &source.values->layout();
      source.is_matrix = source.values->shape().is_matrix;
    }
    std::tie(source.first_level, source.end_level) = levels_of(program_.argument(read->name));
    return source;
  }

  std::int64_t bound(const Expr& expr) const { return static_cast<std::int64_t>(evaluate(expr, scalars_)); }

  std::pair<int, int> levels_of(const Argument& field) const {
    const Range levels = program_.levels_with_values(field);
    return {static_cast<int>(bound(levels.begin)), static_cast<int>(bound(levels.end))};
  }

  struct Span {
    std::int64_t begin;
    std::int64_t end;
  };

  /// Pieces are run in place of the body where they apply, so that a wrong piece gives a wrong result.
  void run_map(const Map& map) {
    const Span all{bound(map.elements.begin), bound(map.elements.end)};
    // Even a map without elements gives its steps their memory.
    if (all.end <= all.begin) return run_body(map, map.body, all, 0, 0);
    std::set<std::int64_t> ends = {all.end};
    for (const LevelPiece& piece : map.pieces) {
      if (piece.elements) ends.insert({bound(piece.elements->begin), bound(piece.elements->end)});
    }
    std::int64_t begin = all.begin;
    for (const std::int64_t end : ends) {
      if (end > begin && end <= all.end) run_columns(map, {std::exchange(begin, end), end});
    }
  }

  /// No piece starts or ends among these elements.
  void run_columns(const Map& map, Span elements) {
    std::multimap<std::int64_t, const LevelPiece*> pieces;
    for (const LevelPiece& piece : map.pieces) {
      const bool applies = !piece.elements || (bound(piece.elements->begin) <= elements.begin &&
                                               elements.end <= bound(piece.elements->end));
      if (applies && bound(piece.levels.begin) < bound(piece.levels.end))
        pieces.emplace(bound(piece.levels.begin), &piece);
    }
    std::int64_t next = bound(map.levels.begin);
    for (const auto& [begin, piece] : pieces) {
      ensure(next <= begin && bound(piece->levels.end) <= bound(map.levels.end), "level pieces overlap or stick out");
      run_body(map, map.body, elements, next, begin);
      next = bound(piece->levels.end);
      run_body(map, piece->body, elements, begin, next);
    }
    run_body(map, map.body, elements, next, bound(map.levels.end));
  }

  void run_body(const Map& map, const Body& body, Span columns, std::int64_t first_level, std::int64_t end_level) {
    std::vector<Destination> destinations;
    for (const Assignment& assignment : body) {
      Destination& to = destinations.emplace_back(destination_of(assignment));
      std::tie(to.first_level, to.end_level) = levels_of(*to.field);
      to.too_wide = code_of(IntFault::beyond_32_bits, assignment.value->place);
      to.is_provisional =
          last_writing_call_.contains(assignment.field) && last_writing_call_.at(assignment.field) > map.call;
    }
    const std::int64_t first_element = columns.begin;
    const std::int64_t elements = columns.end - first_element;
    if (elements <= 0 || first_level >= end_level) return;
    ensure(first_element >= 0 && first_element + elements <= call_.mesh->counts[map.kind], "a map leaves the mesh");

    const int levels = static_cast<int>(end_level - first_level);
    const int lanes = map.is_scan() ? 1 : levels;
    team_.share(elements, [&](std::int64_t begin, std::int64_t end) {
      ColumnEvaluator evaluator(
          roots_of(body), wanted_roots(body), *call_.mesh, scalars_,
          [&](const Expr& read) { return source_of(read, map.kind); },
          [&](const Expr& operation) { return code_of(fault_of_operation(operation), operation->place); }, lanes);
      std::vector<const ColumnEvaluator::Lanes*> results;
      for (const Expr& root : roots_of(body)) results.push_back(&evaluator.result(root));
      for (std::int64_t element = first_element + begin; element < first_element + end; ++element) {
        for (int done = 0; done < levels; done += lanes) {
          const int level = static_cast<int>(map.order == Order::upward ? end_level - 1 - done : first_level + done);
          if (map.order == Order::summed) {
            const ColumnEvaluator::Lanes total =
                reduce_over_levels(map.combination, evaluator, *results[1], element, level);
            store(destinations[0], *results[0], total, {element, 0, level});
            continue;
          }
          evaluator.evaluate(element, level);
          for (std::size_t i = 0; i < body.size(); ++i) {
            store(destinations[i], *results[2 * i], *results[2 * i + 1], {element, 0, level});
          }
        }
      }
    });
  }

  /// In doubles, whatever the type. The store rounds it.
  ColumnEvaluator::Lanes reduce_over_levels(Op combination, ColumnEvaluator& evaluator,
                                            const ColumnEvaluator::Lanes& term, std::int64_t element,
                                            int first_level) const {
    ColumnEvaluator::Lanes total{
        std::vector<double>(term.values.size(), neutral_of(combination)), std::vector<Fault>(term.faults.size()), {}};
    for (int summed_level = 0, end = call_.nlev(); summed_level < end; ++summed_level) {
      evaluator.evaluate(element, first_level, summed_level);
      for (std::size_t lane = 0; lane < term.values.size(); ++lane) {
        total.values[lane] = combined(combination, total.values[lane], term.values[lane]);
        total.faults[lane] = std::max(total.faults[lane], term.faults[lane]);
      }
    }
    return total;
  }

  void store(const Destination& to, const ColumnEvaluator::Lanes& condition, const ColumnEvaluator::Lanes& value,
             Point point) const {
    const Layout& layout = *to.layout;
    for (std::size_t lane = 0; lane < value.faults.size(); ++lane, ++point.level) {
      if (condition.faults[lane] == 0 && condition.values[lane] == 0) continue;
      Fault fault = std::max(condition.faults[lane], value.faults[lane]);
      if (to.field->type == ValueType::integer && fault == 0 && !fits_32_bits(value.values[lane])) fault = to.too_wide;
      const bool inside = point.level >= to.first_level && point.level < to.end_level;
      const std::int64_t offset = layout.offset(point.element, 0, point.level);
      if (to.written == nullptr) {
        ensure(inside, "a map leaves the levels of its temporary");
        to.faults[offset] = fault;
      } else if (inside && fault == 0) {
        to.written[offset] = 1;
      } else if (!inside || !to.is_provisional) {
        reject(*to.field, point, inside ? fault : Fault{0});
      }
      if (to.values == nullptr || fault != 0) continue;
      to.field->type == ValueType::int64 ? to.values->set_int64(offset, value.whole(static_cast<int>(lane)))
                                         : to.values->set(offset, value.values[lane]);
    }
  }

  [[noreturn]] void reject(const Argument& output, const Point& point, Fault fault) const {
    const std::string where = describe_point(output.name, output.shape, point);
    if (fault == 0) throw InvalidCall(fmt::format("{} would be written, but the field has no such level", where), {});
    if (fault == never_written)
      throw InvalidCall(where + " needs the result of a scan outside the domain's levels, or its own", {});
    if (const int code = fault - first_int_fault; code >= 0) {
      throw InvalidCall(where + " needs " + what_is_needed(static_cast<IntFault>(code % kinds_of_int_fault)),
                        int_places_[code / kinds_of_int_fault]);
    }
    const auto& [read, kind] = reads_[fault / 2 - 1];
    throw InvalidCall(
        fmt::format("{} needs {}, but {}", where, to_string(read, kind),
                    fault % 2 == 0 ? "that neighbour is missing there" : "that level is outside the field there"),
        read->place);
  }

  const Program& program_;
  const CallData& call_;
  Fields* outputs_;
  const Team& team_;
  Scalars scalars_;
  std::set<std::string> wanted_fields_;
  std::map<std::string, const Map*> last_user_;
  std::vector<std::pair<Expr, ElementKind>> reads_;
  std::map<std::pair<Expr, ElementKind>, std::size_t> read_numbers_;
  /// The first is no place. It also stands for those past the limit.
  std::vector<Place> int_places_ = {Place()};
  std::map<std::string, Temporary> temporaries_;
  std::map<std::string, int> last_writing_call_;
  /// The inout fields that earlier calls wrote, as they left them.
  std::map<std::string, Field> updated_;
  WrittenPoints written_;
};

void check_builtin_domain(const Program& program, const Scalars& scalars) {
  const auto check = [&](const char* start, const char* end, double limit, std::string_view what) {
    if (0 <= scalars.at(start) && scalars.at(start) <= scalars.at(end) && scalars.at(end) <= limit) return;
    throw InvalidCall(fmt::format("{} = {} and {} = {}, but they must satisfy 0 <= {} <= {} <= {}, the number of {}",
                                  start, scalars.at(start), end, scalars.at(end), start, end, limit, what),
                      {});
  };
  const char* count = builtin::count_of(*program.domain.elements);
  const int half = program.domain.levels->past_nlev;
  check(builtin::horizontal_start, builtin::horizontal_end, scalars.at(count), std::string_view(count).substr(4));
  check(builtin::vertical_start, builtin::vertical_end, scalars.at(builtin::nlev) + half,
        half == 0 ? "levels" : "half levels");
}

/// A comparison or a minimum could hide that a quotient has no value, so each is looked at.
void check_has_value(const Range& range, const Scalars& scalars) {
  for (const Expr& part : distinct_values({range.begin, range.end})) {
    if (part->op != Op::divide || !std::isnan(evaluate(part, scalars))) continue;
    throw InvalidCall(
        fmt::format("the range {} has a divisor of 0, or a quotient that is negative and not whole", to_string(range)),
        part->place);
  }
}

}  // namespace

WrittenPoints interpret(const Program& program, const CallData& call, Fields& outputs, const Team& team) {
  return Interpreter(program, call, &outputs, team).run();
}

WrittenPoints check_call(const Program& program, const CallData& call, const Team& team) {
  return Interpreter(program, call, nullptr, team).run();
}

void check_bounds(const Program& program, const Scalars& scalars) {
  if (program.has_builtin_domain) check_builtin_domain(program, scalars);
  for (const Map& map : program.maps) {
    if (map.is_scan()) check_has_value(map.levels, scalars);
  }
  for (const auto& [range, limit, kind, output, place] : program.declared_ranges) {
    check_has_value(range, scalars);
    const double begin = evaluate(range.begin, scalars);
    const double end = evaluate(range.end, scalars);
    const double most = evaluate(limit, scalars);
    if (std::min(begin, end) >= 0 && std::max(begin, end) <= most) continue;
    throw InvalidCall(fmt::format("{} is written on {}{}, which is [{}, {}) here, but both ends must lie from 0 to {}",
                                  output, kind ? name_of(*kind) : "K", to_string(range), begin, end, most),
                      place);
  }
  for (const auto& [field, part] : program.column_parts) {
    const double first = evaluate(part.begin, scalars);
    const double end = evaluate(part.end, scalars);
    if (0 <= first && first < end && end <= evaluate(program.all_levels(program.argument(field).shape).end, scalars))
      continue;
    throw InvalidCall(fmt::format("{} has the levels {}, but [{}, {}) is no part of a column of {} levels", field,
                                  to_string(part), first, end, scalars.at(builtin::nlev)),
                      {});
  }
}

}  // namespace stencilbench::ir
