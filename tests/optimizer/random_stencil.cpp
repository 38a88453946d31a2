#include "optimizer/random_stencil.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "mesh/shape.hpp"
#include "optimizer/ir/printer.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

// In a pattern, $r, $i and $b are expressions of type double, int and bool; $f is a double of magnitude at most 1 and
// $n a constant; $E and $K are tests of the indices; $e and $k are the indices, $x and $z bounds for them, $o a
// comparison; $s is a reduction. Products have a small factor and doubles are compared with constants, so that
// rounding differences neither grow nor flip a condition.
constexpr const char* real_patterns[] = {"($r + $r)",
                                         "($r + $r)",
                                         "($r - $n*$r)",
                                         "$f*$r",
                                         "$f*$r",
                                         "$r/(1.5 + abs($r))",
                                         "(-$r)",
                                         "min($r, $r)",
                                         "max($r, $r, $n)",
                                         "($r if $b else $r)",
                                         "($r if $b else $r)",
                                         "($r if $K else $r)",
                                         "($r if $E else $r)",
                                         "($r + $f*$s if $b else $r)",
                                         "sqrt(0.5 + abs($r))",
                                         "$f^2*$r",
                                         "$n*$i",
                                         "($i/4 + $r)",
                                         "$s",
                                         "$s",
                                         "($s + $r)"};
constexpr const char* library_patterns[] = {"exp(-abs($r))", "log(1.5 + abs($r))",     "sin($f)",      "cos($f)",
                                            "tanh($r)",      "(1.5 + abs($r))^(-0.3)", "(2.5 + $f)^-2"};
constexpr const char* int_patterns[] = {
    "($i + $i)", "($i - $i)",          "$i*2", "(-$i)", "abs($i)", "min($i, $i)", "max($i, $i)",
    "($k - $z)", "($i if $b else $i)", "$s"};
constexpr const char* bool_patterns[] = {"($b and $b)", "($b or $b)", "(not $b)",          "($r < $n)",   "($r >= $n)",
                                         "($i $o $i)",  "($b == $b)", "($b != $b)",        "($K and $b)", "($b and $E)",
                                         "$K",          "$E",         "($b if $b else $b)"};
constexpr const char* level_tests[] = {"($k $o $z)", "($z $o $k)", "($z <= $k < $z)", "($k + 2 $o $z)",
                                       "(not $k < $z)"};
constexpr const char* element_tests[] = {"($e $o $x)", "($x $o $e)", "($x <= $e < $x)",
                                         "(first_element <= $e < end_element)"};
constexpr const char* level_bounds[] = {
    "0",  "1",    "2",           "9",         "vs",       "(vs+1)",   "(ve-1)",
    "ve", "nlev", "first_level", "end_level", "(nlev-1)", "(nlev-3)", "max(2, first_level-2)"};
constexpr const char* element_bounds[] = {"hs", "he", "(hs+3)", "(he-2)", "first_element", "end_element", "7", "0"};
constexpr const char* regions[] = {"$K",        "$K",      "$E",       "$E",         "$K and $E",
                                   "$K or $E",  "$b",      "$b",       "$K and $b",  "flag and $E",
                                   "mode != 1", "$k < vs", "he <= $e", "5 <= $k < 2"};
/// Words of C++, of its headers, of the generated code and of the stencil language itself.
constexpr const char* awkward_names[] = {
    "class", "new",   "double", "int",  "for",   "this",   "NULL",  "INT64_MAX",   "linux",   "unix",  "errno",
    "main",  "std",   "size_t", "sb",   "call",  "levels", "live",  "tile",        "part",    "mine",  "piece",
    "t",     "holds", "branch", "vint", "vmask", "lanes",  "e2c_0", "full_column", "omp_set", "a__b",  "exp",
    "min",   "scan",  "in",     "sign", "edge",  "K",      "c",     "e",           "k",       "ahead", "int64_t"};

class StencilWriter {
 public:
  explicit StencilWriter(std::uint64_t seed) : dice_(seed) {}

  std::string text() {
    kind_ = dice_.among(all_element_kinds);
    half_ = dice_.chance(25) ? 1 : 0;
    domain_ = {dice_.among({0, 0, 1, 2}), half_ - dice_.among({0, 0, 1})};
    trusts_neighbours_ = dice_.chance(10);
    std::vector<Value> outputs(dice_.between(1, 4));
    for (Value& output : outputs) output = declare_output();
    for (int count = dice_.between(0, 6); count > 0; --count) dice_.chance(15) ? add_scan() : add_step();
    for (const Value& output : outputs) {
      for (int count = dice_.among({1, 1, 1, 2, 3}); count > 0; --count) add_write(output);
    }
    return fmt::format(
        "stencil random\ndomain {}[0, n), {}[{}, nlev + {})\n"
        "scalar weight = 0.37\nscalar bool wanted = true\nscalar int first_element end_element first_level end_level = "
        "2\n"
        "switch bool flag\nswitch int mode\n"
        "variant one: flag = true, mode = 1\nvariant two: flag = false, mode = 2\nvariant three: flag = true, mode = "
        "0\n"
        "{}{}",
        name_of(kind_), half_ == 1 ? "K+1" : "K", domain_.first, domain_.past_nlev, declarations_, formulas_);
  }

 private:
  /// Something that can be read. Its shape has the levels at which it has a value.
  struct Value {
    std::string name;
    ValueType type = ValueType::real;
    Shape shape;
    enum class Source : std::uint8_t { in, out, inout, step, scan } source = Source::in;
    bool is_abbreviation = false;
  };
  using Source = Value::Source;

  /// The point for which an expression is written.
  struct Site {
    ElementKind kind;
    std::string element;
    /// What k can be, if there is a k.
    std::optional<LevelExtent> levels;
    bool in_domain_levels = false;
    int reductions = 0;
  };

  static Site site_of(ElementKind kind, std::optional<LevelExtent> levels, bool in_domain_levels = false) {
    return {kind, ir::index_name(kind), levels, in_domain_levels};
  }
  static std::string own_point(const Value& value) {
    return fmt::format("{}[{}{}]", value.name, ir::index_name(*value.shape.elements), value.shape.levels ? ",k" : "");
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
    declarations_ +=
        fmt::format("{} {} {} {} {}\n", role, name_of(value.type), to_string(value.shape), value.name, setup);
    return value;
  }

  Value declare_output() {
    const bool in_place = dice_.chance(50);
    Value output{fresh_name("y"), any_type(), {kind_}, in_place ? Source::inout : Source::out};
    if (dice_.chance(88)) output.shape.levels = {0, dice_.chance(75) ? half_ : 1 - half_};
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
    if (dice_.chance(10)) shape.slots = table_from(*shape.elements);
    if (shape.levels && dice_.chance(6)) shape = {std::nullopt, std::nullopt, shape.levels};
    return input(type, shape);
  }

  /// Prefers the latest steps, which makes chains.
  Value any_value(ValueType type, const Site& site) {
    for (auto value = computed_.rbegin(); value != computed_.rend(); ++value) {
      if (value->type == type && dice_.chance(35)) return *value;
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
      if (scan) guards.emplace_back("vs < ve");
      return scan ? dice_.among({"vs", "ve-1"}) : dice_.among({"1", "nlev-2"});
    }
    if (!scan && dice_.chance(4))
      return fmt::format("min(max(k + {}, 1), nlev-2)", expression(ValueType::integer, site, 1));
    if (!scan && has.first <= 0 && has.past_nlev >= 0 && dice_.chance(7)) {
      guard_shift({}, 0, site, guards);
      if (dice_.chance(25)) return "nlev-1-k";
      const Value offset{fresh_name("offset"), ValueType::integer, {site.kind, std::nullopt, LevelExtent{}}};
      return fmt::format("k + {}[{},k]", declare("in", offset, "valid [-k, nlev-1-k]").name, site.element);
    }
    const int shift = dice_.chance(65) ? 0 : dice_.among({-1, -1, -1, 1, 1, 1, 2, -3, 9});
    if (!scan) guard_shift(has, shift, site, guards);
    if (scan && (shift != 0 || !site.in_domain_levels)) guards.push_back(fmt::format("vs <= k + {} < ve", shift));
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
    if (type == ValueType::real) return dice_.among({"0.3127", "0.7411", "(-0.4519)", "1.13e-1", "weight"});
    if (type == ValueType::integer) return dice_.among({"0", "1", "(-2)", "mode", "first_level"});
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
          levels && levels->first <= 0 && levels->past_nlev >= 0 && dice_.chance(50) && !value.is_abbreviation)
        column = fmt::format("{}[{},m]", value.name, site.element);
    }
    const bool within_levels = site.levels && site.levels->first >= 0 && site.levels->past_nlev <= half_;
    if (!within_levels || dice_.chance(15)) return fmt::format("0.1*sum_m({})", column);
    if (dice_.chance(15)) return fmt::format("0.1*sum_m({} if m <= k else 0)", column);
    const std::string matrix = factor({.levels = LevelExtent{}, .is_matrix = true}, dice_.among({"k,m", "k,m", "m,k"}));
    return fmt::format("(0.1*sum_m({}*{}) if 0 <= k < nlev else 0.3127)", matrix, column);
  }

  std::string reduction(ValueType type, const Site& site, int depth) {
    if (site.reductions == 2) return constant(type);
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
      case 'e': return site.element;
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
      if (value->type != type || value->shape.elements != site.kind || (value->shape.levels && !site.levels)) continue;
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
    const std::string value = right_side(step.type, site_of(*step.shape.elements, step.shape.levels));
    // A sum over levels cannot stand in every place where an abbreviation is read.
    step.is_abbreviation = dice_.chance(12) && value.find("sum_m(") == std::string::npos;
    formulas_ += fmt::format("{}{} = {}\n", step.is_abbreviation ? "let " : "", own_point(step), value);
    computed_.push_back(step);
  }

  void add_scan() {
    const bool down = dice_.chance(50);
    const Site site = site_of(any_kind(), domain_, true);
    std::vector<Value> steps(dice_.among({1, 1, 2, 3}));
    for (Value& step : steps)
      step = {fresh_name("s"), ValueType::real, {site.kind, std::nullopt, domain_}, Source::scan};
    std::string body;
    in_scan_ = true;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      const int back = dice_.among({1, 1, 1, 2});
      const std::string earlier =
          fmt::format("{}[{},k{:+}]", dice_.among(steps).name, site.element, down ? -back : back);
      const std::string first = back == 1 ? (down ? "k == vs" : "k == ve-1") : (down ? "k < vs+2" : "k >= ve-2");
      std::string pattern = fmt::format("($r if {} else {})", first, earlier);
      pattern = dice_.among({fmt::format("0.6*{} + $r", pattern), fmt::format("$f*{} if $b else $r", pattern),
                             fmt::format("$f/(2 + abs({}))", pattern), std::string("$r"),
                             fmt::format("max($r, 0.9*{})", pattern)});
      if (i > 0 && dice_.chance(50)) pattern = fmt::format("({}) + 0.05*{}", pattern, own_point(steps[i - 1]));
      body += fmt::format("  {} = {}\n", own_point(steps[i]), expand(pattern, site, dice_.between(0, 1)));
    }
    in_scan_ = false;
    formulas_ += fmt::format("scan {} {{\n{}}}\n", down ? "down" : "up", body);
    computed_.insert(computed_.end(), steps.begin(), steps.end());
  }

  void add_write(const Value& output) {
    Site site = site_of(kind_, output.shape.levels ? std::optional(domain_) : std::nullopt, true);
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
  ElementKind kind_ = ElementKind::cell;
  int half_ = 0;
  LevelExtent domain_;
  bool trusts_neighbours_ = false;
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
