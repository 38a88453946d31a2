#include "optimizer/random_stencil.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "mesh/shape.hpp"
#include "optimizer/ir/printer.hpp"
#include "optimizer/language/names.hpp"
#include "optimizer/random_patterns.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

using namespace random_patterns;

/// The text with the long names of the four bounds in place of the short ones.
std::string with_long_bound_names(const std::string& text) {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = std::max(at + 1, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at));
    const std::string word = text.substr(at, end - at);
    result += builtin_named(word) != nullptr ? builtin_named(word) : word;
    at = end;
  }
  return result;
}

class StencilWriter {
 public:
  explicit StencilWriter(std::uint64_t seed) : dice_(seed), has_many_calls_(seed >= first_seed_of_many_calls) {}

  std::string text() {
    kind_ = dice_.among(all_element_kinds);
    half_ = dice_.chance(25) ? 1 : 0;
    domain_ = {dice_.among({0, 0, 1, 2}), half_ - dice_.among({0, 0, 1})};
    trusts_neighbours_ = dice_.chance(10);
    has_own_domains_ = dice_.chance(45);
    has_own_bounds_ = has_own_domains_ && dice_.chance(50);
    std::vector<Value> outputs(dice_.between(1, 4));
    for (Value& output : outputs) output = declare_output();
    for (int phases = has_many_calls_ ? dice_.between(4, 9) : dice_.among({1, 1, 2, 3}), phase = 0; phase < phases;
         ++phase) {
      if (phase > 0) formulas_ += "then\n";
      for (int count = dice_.between(0, std::max(6 / phases, 1)); count > 0; --count)
        dice_.chance(18) ? add_scan() : add_step();
      for (const Value& output : outputs) {
        for (int count = phase + 1 < phases ? dice_.between(0, 1) : dice_.among({1, 1, 1, 2, 3}); count > 0; --count)
          add_write(output);
      }
    }
    const std::string whole = fmt::format(
        "stencil random\n{}\nscalar weight = 0.37\nscalar float gain = 0.61\nscalar bool wanted = true\n"
        "scalar int first_element end_element first_level end_level = 2\nswitch bool flag\nswitch int mode\n"
        "variant one: flag = true, mode = 1\nvariant two: flag = false, mode = 2\nvariant three: flag = true, mode = "
        "0\n"
        "{}let twice_mode = 2*mode\n{}",
        bounds(), declarations_, formulas_);
    return has_own_bounds_ ? with_long_bound_names(whole) : whole;
  }

 private:
  /// Something that can be read. Its shape has the levels at which it has a value.
  struct Value {
    std::string name;
    ValueType type = ValueType::real;
    Shape shape;
    enum class Source : std::uint8_t { in, out, inout, step, scan } source = Source::in;
    bool is_abbreviation = false;
    /// The levels of a scan.
    std::string first = "vs";
    std::string end = "ve";

    bool scans_the_domain() const { return first == "vs" && end == "ve"; }
  };
  using Source = Value::Source;

  /// The point for which an expression is written.
  struct Site {
    ElementKind kind;
    /// Empty where there are only levels.
    std::string element;
    /// What k can be, if there is a k.
    std::optional<LevelExtent> levels;
    bool in_domain_levels = false;
    int reductions = 0;
  };

  static Site site_of(std::optional<ElementKind> kind, std::optional<LevelExtent> levels,
                      bool in_domain_levels = false) {
    return {kind.value_or(ElementKind::cell), kind ? ir::index_name(*kind) : "", levels, in_domain_levels};
  }
  static std::string own_point(const Value& value) {
    const Shape& shape = value.shape;
    if (!shape.elements) return value.name + "[k]";
    return fmt::format("{}[{}{}{}]", value.name, ir::index_name(*shape.elements),
                       shape.slots ? fmt::format(",slot:{}", info(*shape.slots).name) : "", shape.levels ? ",k" : "");
  }

  std::string bounds() const {
    if (has_own_bounds_) {
      return fmt::format("scalar int hs = 0\nscalar int he = {}\nscalar int vs = {}\nscalar int ve = nlev + {}",
                         builtin::count_of(kind_), domain_.first, domain_.past_nlev);
    }
    return fmt::format("domain {}[0, n), {}[{}, nlev + {})", name_of(kind_), half_ == 1 ? "K+1" : "K", domain_.first,
                       domain_.past_nlev);
  }

  std::string fresh_name(const char* prefix) {
    std::string name = dice_.among(awkward_names);
    if (dice_.chance(75) || std::count(names_.begin(), names_.end(), name) > 0)
      name = prefix + std::to_string(names_.size());
    return names_.emplace_back(name);
  }

  ValueType any_type() {
    return dice_.chance(76) ? ValueType::real : dice_.among({ValueType::integer, ValueType::boolean});
  }
  ElementKind any_kind() { return dice_.chance(65) ? kind_ : dice_.among(all_element_kinds); }
  Table table_from(ElementKind kind) {
    const TableInfo table = dice_.among(all_tables);
    return table.source == kind ? table.table : table_from(kind);
  }

  Value declare(const char* role, Value value, const std::string& setup) {
    Shape stored = value.shape;
    const LevelExtent levels = stored.levels.value_or(LevelExtent{});
    const bool is_part = levels.first > 0 || levels.past_nlev < 0;
    if (is_part) stored.levels = LevelExtent{};
    declarations_ +=
        fmt::format("{} {} {}{} {}{} {}\n", role, name_of(value.type), to_string(stored),
                    is_part ? fmt::format("[{}, nlev + {})", levels.first, levels.past_nlev) : "", value.name,
                    dice_.chance(10) ? fmt::format(" as \"outer.{}\"", value.name) : "", setup);
    return value;
  }

  Value declare_output() {
    const bool in_place = dice_.chance(has_many_calls_ ? 80 : 50);
    Value output{
        fresh_name("y"), any_type(), {has_own_domains_ ? any_kind() : kind_}, in_place ? Source::inout : Source::out};
    if (dice_.chance(88)) output.shape.levels = {0, dice_.chance(75) ? half_ : 1 - half_};
    if (output.shape.levels && dice_.chance(10)) output.shape.elements.reset();
    if (in_place) computed_.push_back(output);
    return declare(in_place ? "inout" : "out", output, output.type == ValueType::real ? "tolerance 1e-10" : "");
  }

  Value input(ValueType type, const Shape& shape) {
    for (const Value& known : inputs_) {
      if (known.type == type && known.shape == shape && dice_.chance(70)) return known;
    }
    const char* setup = is_floating(type) ? ""
                        : type == ValueType::integer
                            ? "test [-3, 3]"
                            : dice_.among({"", "test share(0.05)", "test share(0.3, clustered)"});
    return inputs_.emplace_back(declare("in", {fresh_name("x"), type, shape}, setup));
  }

  Value any_input(ValueType type, const Site& site) {
    Shape shape{dice_.chance(75) ? site.kind : any_kind()};
    if (dice_.chance(site.levels ? 82 : 30)) shape.levels = {0, dice_.chance(30) ? 1 : 0};
    if (shape.levels && dice_.chance(10)) shape.levels = {dice_.between(0, 1), dice_.between(-1, 1)};
    if (site.element.empty()) return input(type, {.levels = shape.levels.value_or(LevelExtent{})});
    if (dice_.chance(10)) shape.slots = table_from(*shape.elements);
    if (shape.levels && dice_.chance(6)) shape = {std::nullopt, std::nullopt, shape.levels};
    return input(type, shape);
  }

  /// Prefers the latest steps, which makes chains.
  Value any_value(ValueType type, const Site& site) {
    if (has_many_calls_ && !computed_.empty() && dice_.chance(60)) {
      // The inout fields come first.
      Value early = computed_[dice_.between(0, std::min<int>(static_cast<int>(computed_.size()), 4) - 1)];
      if (early.type == type && (!site.element.empty() || !early.shape.elements)) return early;
    }
    for (auto value = computed_.rbegin(); value != computed_.rend(); ++value) {
      if (value->type == type && (!site.element.empty() || !value->shape.elements) && dice_.chance(35)) return *value;
    }
    return any_input(type, site);
  }

  std::string element_index(ElementKind wanted, const Site& site, std::vector<std::string>& guards) {
    if (wanted == site.kind && dice_.chance(78)) return site.element;
    std::string index = site.element;
    ElementKind kind = site.kind;
    do {
      Table table = table_from(kind);
      for (int tries = 0; tries < 4 && info(table).target != wanted; ++tries) table = table_from(kind);
      index = fmt::format("{}[{},{}]", info(table).name, index, dice_.between(0, info(table).width - 1));
      if (info(table).may_skip && !trusts_neighbours_) guards.push_back(index + dice_.among({" >= 0", " != -1"}));
      kind = info(table).target;
    } while (kind != wanted);
    return index;
  }

  static void guard_shift(const LevelExtent& has, int shift, const Site& site, std::vector<std::string>& guards) {
    if (site.levels->first + shift < has.first) guards.push_back(fmt::format("k >= {}", has.first - shift));
    if (site.levels->past_nlev + shift > has.past_nlev)
      guards.push_back(fmt::format("k < nlev + {}", has.past_nlev - shift));
  }

  std::string level_index(const Value& value, const Site& site, std::vector<std::string>& guards) {
    const LevelExtent has = *value.shape.levels;
    const bool scan = value.source == Source::scan;
    if (!site.levels || dice_.chance(5)) {
      if (scan) guards.push_back(value.first + " < " + value.end);
      return scan ? dice_.among({value.first, value.end + "-1"}) : dice_.among({"1", "nlev-2"});
    }
    if (!scan && dice_.chance(4))
      return fmt::format("min(max(k + {}, 1), nlev-2)", expression(ValueType::integer, site, 1));
    if (!scan && !site.element.empty() && has.first <= 0 && has.past_nlev >= 0 && dice_.chance(7)) {
      guard_shift({}, 0, site, guards);
      if (dice_.chance(25)) return "nlev-1-k";
      const Value offset{fresh_name("offset"), ValueType::integer, {site.kind, std::nullopt, LevelExtent{}}};
      return fmt::format("k + {}[{},k]", declare("in", offset, "valid [-k, nlev-1-k]").name, site.element);
    }
    const int shift = dice_.chance(65) ? 0 : dice_.among({-1, -1, -1, 1, 1, 1, 2, -3, 9});
    if (!scan) guard_shift(has, shift, site, guards);
    if (scan && (shift != 0 || !site.in_domain_levels || !value.scans_the_domain()))
      guards.push_back(fmt::format("{} <= k + {} < {}", value.first, shift, value.end));
    return shift == 0 ? "k" : fmt::format("k{:+}", shift);
  }

  std::string guarded(const std::string& read, ValueType type, const std::vector<std::string>& guards) {
    if (guards.empty()) return read;
    const std::string all = join(guards, " and ");
    if (type == ValueType::boolean && dice_.chance(60))
      return dice_.chance(50) ? fmt::format("({} and {})", all, read) : fmt::format("({} or not ({}))", read, all);
    return fmt::format("({} if {} else {})", read, all, constant(type));
  }

  std::string read(const Value& value, const Site& site) {
    std::vector<std::string> guards;
    std::vector<std::string> indices;
    if (value.shape.elements) indices.push_back(element_index(*value.shape.elements, site, guards));
    if (value.shape.slots) indices.push_back(std::to_string(dice_.between(0, info(*value.shape.slots).width - 1)));
    if (value.shape.levels) indices.push_back(level_index(value, site, guards));
    return guarded(fmt::format("{}[{}]", value.name, join(indices, ",")), value.type, guards);
  }

  std::string constant(ValueType type) {
    if (type == ValueType::real)
      return dice_.among({"0.3127", "0.7411", "(-0.4519)", "1.13e-1", "weight", "double(gain)"});
    if (type == ValueType::integer) return dice_.among({"0", "1", "(-2)", "mode", "twice_mode", "first_level"});
    return dice_.among({"true", "false", "flag", "wanted", "(mode == 2)"});
  }

  /// Narrow values are cast at once, since a rounding difference in a narrow type would exceed the tolerance.
  std::string level_sum(const Site& site) {
    const auto factor = [&](const Shape& shape, const std::string& indices) {
      const ValueType type = dice_.among({ValueType::real, ValueType::real, ValueType::single, ValueType::half});
      return fmt::format("double({}[{}])", input(type, shape).name, indices);
    };
    std::string column = factor({site.kind, std::nullopt, LevelExtent{}}, site.element + ",m");
    for (const Value& value : computed_) {
      const std::optional<LevelExtent>& levels = value.shape.levels;
      if (value.type == ValueType::real && value.source != Source::scan && value.shape.elements == site.kind &&
          !value.shape.slots && levels && levels->first <= 0 && levels->past_nlev >= 0 && dice_.chance(50) &&
          !value.is_abbreviation)
        column = fmt::format("{}[{},m]", value.name, site.element);
    }
    const bool within_levels =
        site.levels && site.levels->first >= 0 && site.levels->past_nlev <= (has_own_bounds_ ? 0 : half_);
    const char* name = dice_.among({"sum", "sum", "min", "max"});
    if (!within_levels || dice_.chance(15)) return fmt::format("0.1*{}_m({})", name, column);
    if (dice_.chance(15)) return fmt::format("0.1*{}_m({} if m <= k else 0)", name, column);
    const std::string matrix = factor({.levels = LevelExtent{}, .is_matrix = true}, dice_.among({"k,m", "k,m", "m,k"}));
    return fmt::format("(0.1*sum_m({}*{}) if 0 <= k < nlev else 0.3127)", matrix, column);
  }

  std::string reduction(ValueType type, const Site& site, int depth) {
    if (site.reductions == 2 || site.element.empty()) return constant(type);
    if (type == ValueType::real && site.reductions == 0 && !in_scan_ && dice_.chance(25)) return level_sum(site);
    const TableInfo& table = info(table_from(site.kind));
    const char* slot = site.reductions == 0 ? "j" : "i";
    const Site at{table.target, fmt::format("{}[{},{}]", table.name, site.element, slot), site.levels,
                  site.in_domain_levels, site.reductions + 1};
    const bool per_level = site.levels && site.levels->first >= 0 && dice_.chance(20);
    const Value factor =
        dice_.chance(70)
            ? input(type, {site.kind, table.table, per_level ? std::optional(LevelExtent{0, 1}) : std::nullopt})
            : input(type, {table.target});
    const std::string indices = factor.shape.slots ? site.element + "," + slot : at.element;
    const char* name = dice_.among({"sum", "sum", "sum", "min", "max"});
    return fmt::format("{}_{}({}[{}{}]*{})", name, slot, factor.name, indices, factor.shape.levels ? ",k" : "",
                       expression(type, at, std::min(depth, dice_.chance(25) ? 1 : 0)));
  }

  std::string expression(ValueType type, const Site& site, int depth) {
    if (depth <= 0 || dice_.chance(15)) return dice_.chance(10) ? constant(type) : read(any_value(type, site), site);
    const char* pattern = type == ValueType::integer   ? dice_.among(int_patterns)
                          : type == ValueType::boolean ? dice_.among(bool_patterns)
                          : dice_.chance(7)            ? dice_.among(library_patterns)
                                                       : dice_.among(real_patterns);
    return expand(pattern, site, depth - 1, type);
  }

  std::string placeholder(char letter, const Site& site, int depth, ValueType type) {
    switch (letter) {
      case 'r': return expression(ValueType::real, site, depth);
      case 'i': return expression(ValueType::integer, site, depth);
      case 'b': return expression(ValueType::boolean, site, depth);
      case 'f': return read(any_input(ValueType::real, site), site);
      case 'n': return fmt::format("({}e-5)", 2 * dice_.between(-45000, 45000) + 1);
      case 's': return reduction(type, site, depth);
      case 'E': return expand(dice_.among(element_tests), site, 0);
      case 'K': return expand(dice_.among(level_tests), site, 0);
      case 'e': return site.element.empty() ? "first_element" : site.element;
      case 'k': return site.levels ? "k" : "end_level";
      case 'x': return dice_.among(element_bounds);
      case 'z': return dice_.among(level_bounds);
      default: return dice_.among({"<", "<=", ">", ">=", "<", ">=", "==", "!="});
    }
  }

  std::string expand(std::string_view pattern, const Site& site, int depth, ValueType type = ValueType::real) {
    std::string text;
    for (std::size_t i = 0; i < pattern.size(); ++i)
      text += pattern[i] == '$' ? placeholder(pattern[++i], site, depth, type) : std::string(1, pattern[i]);
    return text;
  }

  /// A plain read of something that has a value wherever the site is, or "".
  std::string plain_copy(ValueType type, const Site& site) {
    for (auto value = computed_.rbegin(); value != computed_.rend(); ++value) {
      if (value->type != type || value->shape.elements != site.kind || site.element.empty() || value->shape.slots ||
          (value->shape.levels && !site.levels) || !value->scans_the_domain())
        continue;
      std::vector<std::string> guards;
      if (value->shape.levels) guard_shift(*value->shape.levels, 0, site, guards);
      if (guards.empty() && (value->source != Source::scan || site.in_domain_levels)) return own_point(*value);
    }
    return "";
  }

  std::string right_side(ValueType type, const Site& site) {
    const std::string copy = dice_.chance(22) ? plain_copy(type, site) : "";
    return copy.empty() ? expression(type, site, dice_.among({0, 1, 1, 2, 2, 3})) : copy;
  }

  void add_step() {
    Value step{fresh_name("t"), any_type(), {any_kind()}, Source::step};
    if (dice_.chance(88)) step.shape.levels = {dice_.among({0, 0, 0, 0, 1, -1}), dice_.among({0, 0, 0, half_, 1, -1})};
    if (step.shape.levels && dice_.chance(6)) step.shape.elements.reset();
    const Site site = site_of(step.shape.elements, step.shape.levels);
    std::string value = right_side(step.type, site);
    if (step.shape.elements && step.type == ValueType::real && dice_.chance(10)) {
      const TableInfo& table = info(*(step.shape.slots = table_from(site.kind)));
      value = fmt::format("({0}) + 0.1*slot + ({1}[{2}[{3},slot]] if {2}[{3},slot] >= 0 else 0)", value,
                          input(ValueType::real, {table.target}).name, table.name, site.element);
    }
    // A sum over levels cannot stand in every place where an abbreviation is read.
    step.is_abbreviation = dice_.chance(12) && value.find("_m(") == std::string::npos;
    formulas_ += fmt::format("{}{} = {}\n", step.is_abbreviation ? "let " : "", own_point(step), value);
    computed_.push_back(step);
  }

  /// A read of a step of the scan from an earlier level, which has a value at the first level too.
  std::string earlier_level(const Value& step, const Site& site, bool down, bool has_initial_value) {
    const int back = dice_.among({1, 1, 1, 2});
    std::string earlier = fmt::format("{}[{},k{:+}]", step.name, site.element, down ? -back : back);
    if (has_initial_value) return earlier;
    const std::string first = back == 1 ? (down ? "k == " + step.first : "k == " + step.end + "-1")
                                        : (down ? "k < " + step.first + "+2" : "k >= " + step.end + "-2");
    return fmt::format("({} if {} else {})", expression(step.type, site, 0), first, earlier);
  }

  std::string recurrence(ValueType type, const std::string& earlier) {
    if (type == ValueType::boolean) return earlier + dice_.among({" or $b", " != $b"});
    if (type == ValueType::integer) return fmt::format("min(max({} + $i, -5), 5)", earlier);
    return dice_.among({fmt::format("0.6*{} + $r", earlier), fmt::format("$f*{} if $b else $r", earlier),
                        fmt::format("$f/(2 + abs({}))", earlier), std::string("$r"),
                        fmt::format("max($r, 0.9*{})", earlier)});
  }

  void add_scan() {
    const bool down = dice_.chance(50);
    const bool has_initial_values = dice_.chance(40);
    const bool has_range = has_own_bounds_ || dice_.chance(40);
    const Site site = site_of(any_kind(), domain_, true);
    Value like{"", ValueType::real, {site.kind, std::nullopt, domain_}, Source::scan};
    if (has_range) like.first = dice_.among(scan_starts);
    if (has_range) like.end = dice_.among(scan_ends);
    std::vector<Value> steps(dice_.among({1, 1, 2, 3}), like);
    for (Value& step : steps) {
      step.name = fresh_name("s");
      step.type = any_type();
    }
    std::string body;
    in_scan_ = true;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const ValueType type = steps[i].type;
      const Value other = dice_.among(steps);
      std::string pattern =
          recurrence(type, earlier_level(other.type == type ? other : steps[i], site, down, has_initial_values));
      if (i > 0 && type == ValueType::real && dice_.chance(50))
        pattern = fmt::format("({}) + 0.05*double({})", pattern, own_point(steps[i - 1]));
      const std::string value = expand(pattern, site, dice_.between(0, 1));
      body += fmt::format("  {} {} = {}{}\n", name_of(type), own_point(steps[i]), value,
                          has_initial_values ? " initially " + constant(type) : "");
    }
    in_scan_ = false;
    formulas_ += fmt::format("scan {}{} {{\n{}}}\n", down ? "down" : "up",
                             has_range ? fmt::format(" K[{}, {})", like.first, like.end) : "", body);
    computed_.insert(computed_.end(), steps.begin(), steps.end());
  }

  void add_domain(const Shape& output) {
    const ElementKind kind = output.elements.value_or(kind_);
    const std::string elements = kind == kind_      ? dice_.among(element_ranges)
                                 : dice_.chance(50) ? fmt::format("[1, {} - 2)", builtin::count_of(kind))
                                                    : "";
    formulas_ += fmt::format("on {}{}, K{}\n", name_of(kind), elements, dice_.among(level_ranges));
  }

  void add_write(const Value& output) {
    if (has_own_domains_) add_domain(output.shape);
    Site site = site_of(output.shape.elements, output.shape.levels ? std::optional(domain_) : std::nullopt, true);
    std::vector<std::string> conditions;
    if (dice_.chance(50)) conditions.push_back("(" + expand(dice_.among(regions), site, 1) + ")");
    if (site.levels && site.levels->past_nlev > output.shape.levels->past_nlev) {
      conditions.emplace_back(dice_.among({"k < nlev", "k < ve-1"}));
      site.levels->past_nlev = 0;
    }
    if (site.levels && site.levels->first == 0 && dice_.chance(15)) {
      conditions.emplace_back("k >= 1");
      site.levels->first = 1;
    }
    std::string value = right_side(output.type, site);
    if (output.source == Source::inout && dice_.chance(25)) {
      const std::string own = own_point(output);
      value = expand(dice_.among({own, "(" + value + ") if $K else " + own, own + " if $E else " + value}), site, 0);
    }
    formulas_ += fmt::format("{} <- {}{}{}\n", own_point(output), value, conditions.empty() ? "" : "\n    where ",
                             join(conditions, " and "));
  }

  Dice dice_;
  bool has_many_calls_;
  ElementKind kind_ = ElementKind::cell;
  int half_ = 0;
  LevelExtent domain_;
  bool trusts_neighbours_ = false;
  bool has_own_domains_ = false;
  /// The four bounds are ordinary scalars.
  bool has_own_bounds_ = false;
  bool in_scan_ = false;
  std::vector<std::string> names_;
  std::vector<Value> inputs_;
  /// Steps, abbreviations and inout fields.
  std::vector<Value> computed_;
  std::string declarations_;
  std::string formulas_;
};

}  // namespace

std::string random_stencil(std::uint64_t seed) { return StencilWriter(seed).text(); }

}  // namespace stencilbench
