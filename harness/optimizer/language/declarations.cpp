#include "optimizer/language/declarations.hpp"

#include <algorithm>
#include <cmath>

#include "optimizer/language/setup_lowering.hpp"
#include "support/text.hpp"

namespace stencilbench::inline optimizer {
namespace {

using ir::Expr;

const std::vector<std::string>& declaration_words() {
  static const std::vector<std::string> words = {"stencil", "domain",  "in",       "out",  "inout",    "scalar",
                                                 "switch",  "variant", "property", "type", "precision"};
  return words;
}

const std::vector<std::string>& formula_words() {
  static const std::vector<std::string> words = {"let", "scan", "on"};
  return words;
}

bool is_among(const std::vector<std::string>& words, const std::string& word) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

class DeclarationParser {
 public:
  DeclarationParser(TokenStream& tokens, Stencil& stencil, Names& names)
      : tokens_(tokens),
        source_(stencil.source),
        stencil_(stencil),
        program_(stencil.program),
        names_(names),
        setup_(stencil) {}

  bool run() {
    if (!tokens_.start_statement()) source_.fail_at({1, 1}, "the file is empty; a stencil starts with 'stencil NAME'");
    if (!tokens_.accept("stencil")) tokens_.unexpected("'stencil NAME'");
    const Token name = tokens_.expect_name("the stencil's name");
    program_.stencil = name.text;
    tokens_.expect_end_of_statement();
    for (const auto& group : {builtin::bounds, builtin::sizes}) {
      for (const char* scalar : group) program_.arguments.push_back({scalar, Role::scalar, ValueType::integer});
    }

    bool more = tokens_.start_statement();
    for (; more && at_declaration(tokens_); more = tokens_.start_statement()) {
      parse_declaration();
      tokens_.expect_end_of_statement();
    }
    if (more && tokens_.peek(1).text != "[" && !is_among(formula_words(), tokens_.peek().text))
      reject_statement(tokens_, tokens_.next());
    check_outside_names();
    complete_domain(name);
    complete_variants(name);
    return more;
  }

 private:
  enum class Declared : std::uint8_t { field, int_scalar, other_argument, other };

  void parse_declaration() {
    const Token word = tokens_.next();
    if (word.text == "stencil") source_.fail_at(word.place, "a file holds one stencil");
    if (word.text == "domain") return parse_domain(word);
    if (word.text == "switch") return parse_switches();
    if (word.text == "type") return parse_type_names();
    if (word.text == "variant") return parse_variant();
    if (word.text == "precision") return parse_precision(word);
    if (word.text == "scalar" || word.text == "property") return parse_scalars(word.text == "property");
    parse_fields(*find_named<Role>(word.text));
  }

  ValueType parse_type() {
    const Token word = tokens_.peek();
    const std::optional<ValueType> type = names_.type_named(word.text);
    if (!type && type_names_.contains(word.text))
      source_.fail_at(word.place, "no variant above this line says what the type '{}' is, and no precision", word.text);
    has_used_type_name_ |= type_names_.contains(word.text);
    if (type) tokens_.next();
    return type.value_or(ValueType::real);
  }

  /// A scalar may itself be called `half`, `float` or `int64`, so these are types only before another name.
  ValueType parse_type_of_scalar() {
    const std::optional<ValueType> type = find_value_type(tokens_.peek().text);
    return type && (is_narrow(*type) || type == ValueType::int64) && !at_further_name(1) ? ValueType::real
                                                                                         : parse_type();
  }

  void parse_type_names() {
    for (const Token& name : parse_names(Declared::other)) {
      if (find_value_type(name.text) || parse_shape(name.text))
        source_.fail_at(name.place, "'{}' has a meaning of its own; choose another name", name.text);
      type_names_.insert(name.text);
    }
  }

  /// Reads "= TYPE" after a type's name. `is_allowed` is false if the other kind of line has set it.
  ValueType parse_chosen_type(const Token& which, bool is_allowed) {
    if (!is_allowed)
      source_.fail_at(which.place, "'{}' is set by variants or by precisions, but not by both", which.text);
    tokens_.expect("=");
    const auto type = find_value_type(tokens_.peek().text);
    if (!type || !is_floating(*type)) tokens_.unexpected("'double', 'float' or 'half'");
    tokens_.next();
    return *type;
  }

  void parse_type_choice(const Variant& variant, const Token& which) {
    const ValueType type = parse_chosen_type(which, !types_of_precisions_.contains(which.text));
    if (!stencil_.variant_types[variant.name].emplace(which.text, type).second)
      source_.fail_at(which.place, "'{}' is set twice", which.text);
    stencil_.types.emplace(which.text, type);
    types_of_variants_.insert(which.text);
  }

  /// A type that any precision sets is a double in all the others.
  void parse_precision(const Token& word) {
    if (has_used_type_name_)
      source_.fail_at(word.place, "'precision' lines come before the first use of a type's name");
    const Token name = tokens_.expect_name("'mixed' or 'single'");
    if (name.text != "mixed" && name.text != "single")
      source_.fail_at(name.place, "a precision is called 'mixed' or 'single'; in 'double' these types are double");
    if (!stencil_.precisions.insert(name.text).second)
      source_.fail_at(name.place, "the precision '{}' is declared twice", name.text);
    tokens_.expect(":");
    std::set<std::string> named;
    do {
      const Token which = tokens_.expect_name("a type's name");
      if (!type_names_.contains(which.text))
        source_.fail_at(which.place, "'{0}' is no type declared above, as with 'type {0}'", which.text);
      if (!named.insert(which.text).second) source_.fail_at(which.place, "'{}' is set twice", which.text);
      const ValueType type = parse_chosen_type(which, !types_of_variants_.contains(which.text));
      ValueType& chosen = types_of_precisions_.emplace(which.text, ValueType::real).first->second;
      if (name.text == source_.precision) chosen = type;
      stencil_.types[which.text] = chosen;
    } while (tokens_.accept(","));
  }

  bool at_outside_name(std::size_t ahead) const {
    return tokens_.peek(ahead).text == "as" && tokens_.peek(ahead + 1).kind == Token::Kind::quoted;
  }

  bool at_further_name(std::size_t ahead) const {
    const Token word = tokens_.peek(ahead);
    return word.kind == Token::Kind::name && !is_keyword(word.text) && !at_outside_name(ahead);
  }

  std::vector<Token> parse_names(Declared what) {
    std::vector<Token> declared;
    do {
      const Token& name = declared.emplace_back(tokens_.expect_name("a name"));
      const bool is_bound = what == Declared::int_scalar && is_builtin_bound(name.text);
      is_bound ? names_.declare_bound(name) : names_.declare(name, what == Declared::field);
      if (what == Declared::other || !at_outside_name(0)) continue;
      tokens_.next();
      const std::string quoted = tokens_.next().text;
      stencil_.outside_names[name.text] = quoted.substr(1, quoted.size() - 2);
    } while (tokens_.accept(",") || at_further_name(0));
    return declared;
  }

  void check_outside_names() const {
    std::set<std::string> taken;
    for (const auto& [inside, outside] : stencil_.outside_names) {
      const bool is_another = (names_.is_declared(outside) && !stencil_.outside_names.contains(outside)) ||
                              find_table(outside) || (is_builtin_bound(outside) && names_.uses_builtin_domain());
      if (is_another || !taken.insert(outside).second)
        source_.fail_at(names_.place_of(inside), "'{}' cannot be called \"{}\", as something else is", inside, outside);
    }
  }

  Expr parse_value(ValueType type) { return setup_.parse_value(tokens_, type); }

  /// One index of a shape, such as "edge", "E2C" or "K+1".
  std::string parse_dimension() {
    const Token word = tokens_.expect_name("a shape, such as 'edge,K'");
    std::vector<std::string> known = {"cell", "edge", "vertex", "K"};
    for (const TableInfo& table : all_tables) known.emplace_back(table.name);
    if (std::find(known.begin(), known.end(), word.text) == known.end()) {
      source_.fail_at(word.place, "'{}' is no type, element kind, table or K; a shape looks like 'edge,K'.{}",
                      word.text, suggestion(word.text, known));
    }
    if (word.text != "K" || !tokens_.accept("+")) return word.text;
    tokens_.expect("1");
    return "K+1";
  }

  Shape checked_shape(const std::string& text, ir::Place place) const {
    const auto shape = parse_shape(text);
    if (!shape)
      source_.fail_at(
          place, "'{}' is no shape: it lists an element kind, then a table that starts at that kind, then K or K+1",
          text);
    return *shape;
  }

  /// Reads "[start, end)" if it is there.
  void parse_bounds(const char* start, const char* end, const Expr& limit) {
    std::array<Expr, 2> values = {ir::real(0), limit};
    if (tokens_.accept("[")) {
      values[0] = parse_value(ValueType::integer);
      tokens_.expect(",");
      values[1] = parse_value(ValueType::integer);
      tokens_.expect(")");
    }
    add_bounds(start, end, values);
  }

  void add_bounds(const char* start, const char* end, const std::array<Expr, 2>& values) {
    if (!names_.is_declared(start)) stencil_.scalars.push_back({start, ValueType::integer, values[0], values[0]});
    if (!names_.is_declared(end)) stencil_.scalars.push_back({end, ValueType::integer, values[1], values[1]});
  }

  void parse_domain(const Token& word) {
    if (program_.domain.elements) source_.fail_at(word.place, "the domain is already declared");
    names_.use_builtin_domain(word.place);
    const std::string elements = parse_dimension();
    parse_bounds(builtin::horizontal_start, builtin::horizontal_end, ir::scalar("n"));
    tokens_.expect(",");
    program_.domain = checked_shape(elements + "," + parse_dimension(), word.place);
    if (!program_.domain.levels || !program_.domain.elements)
      source_.fail_at(word.place, "a domain is an element kind and K or K+1");
    parse_bounds(builtin::vertical_start, builtin::vertical_end, program_.all_levels(program_.domain).end);
  }

  /// A whole number, or nlev with or without one.
  Expr parse_level() {
    const ir::Place place = tokens_.peek().place;
    Expr level = setup_.lower_as(parse_expression(tokens_), ValueType::integer, "a level");
    const auto [base, offset] = ir::split_offset(level);
    if (base ? base != ir::scalar(builtin::nlev) || offset < -max_levels || offset > max_level_margin
             : offset < 0 || offset > max_levels + 1) {
      source_.fail_at(place, "a field's levels start and end at a whole number, or near nlev: up to nlev+{}",
                      max_level_margin);
    }
    return level;
  }

  /// Reads "[first, end)", and makes the shape large enough to hold those levels.
  ir::Range parse_part_of_column(Shape& shape) {
    if (shape.levels != LevelExtent{} || shape.is_matrix)
      source_.fail_at(tokens_.peek().place, "a range of levels follows a single K, as in 'cell,K[nlev-3, nlev)'");
    tokens_.expect("[");
    const Expr first = parse_level();
    tokens_.expect(",");
    const Expr end = parse_level();
    tokens_.expect(")");
    const auto [base, offset] = ir::split_offset(end);
    shape.levels->past_nlev = base ? std::max(static_cast<int>(offset), 0) : offset > min_levels ? 1 : 0;
    return {first, end};
  }

  void parse_fields(Role role) {
    Argument field{.role = role, .type = parse_type()};
    const ir::Place place = tokens_.peek().place;
    std::string shape = parse_dimension();
    while (tokens_.accept(",")) shape += "," + parse_dimension();
    field.shape = checked_shape(shape, place);
    if (field.is_output() && (field.shape.is_matrix || field.shape.slots))
      source_.fail_at(place, "an output has an element kind, levels or both, and no table");
    if (field.shape.is_matrix && (shape != "K,K" || !is_floating(field.type)))
      source_.fail_at(place, "a matrix has the shape K,K and the type double, float or half");
    const auto part = tokens_.peek().text == "[" ? std::optional(parse_part_of_column(field.shape)) : std::nullopt;
    const std::vector<Token> declared = parse_names(Declared::field);
    const FieldSetup setup = parse_field_setup(tokens_, setup_, field);
    for (const Token& name : declared) {
      field.name = name.text;
      program_.arguments.push_back(field);
      stencil_.fields[name.text] = setup;
      if (part && part != program_.all_levels(field.shape)) program_.column_parts[name.text] = *part;
    }
  }

  /// A narrow scalar is passed as a double, and rounded where it is read.
  void parse_scalars(bool is_property) {
    const ValueType type = parse_type_of_scalar();
    ScalarSetup setup{.type = is_narrow(type) ? ValueType::real : type, .is_property = is_property};
    const std::vector<Token> declared = parse_names(is_property                  ? Declared::other
                                                    : type == ValueType::integer ? Declared::int_scalar
                                                                                 : Declared::other_argument);
    setup.is_pattern = is_property && (tokens_.peek(1).text == "clustered" || tokens_.peek(1).text == "scattered");
    if (setup.is_pattern) setup.type = ValueType::boolean;
    if (!tokens_.accept("=") && (is_property || !tokens_.accept("test"))) {
      tokens_.unexpected(is_property ? "'= VALUE'" : "'= VALUE' or 'test VALUE model VALUE'");
    }
    setup.test = parse_value(setup.type);
    setup.model = !is_property && tokens_.accept("model") ? parse_value(setup.type) : setup.test;
    for (const Token& name : declared) {
      setup.name = name.text;
      stencil_.scalars.push_back(setup);
      if (is_narrow(type)) names_.held_as_double[name.text] = type;
      if (!is_property && !is_builtin_bound(name.text))
        program_.arguments.push_back({name.text, Role::scalar, setup.type});
    }
  }

  double parse_switch_value(ValueType type) {
    const ir::Place place = tokens_.peek().place;
    const Expr value = parse_value(type);
    if (value->op != ir::Op::constant || value->value != std::floor(value->value) || std::fabs(value->value) > 2e9) {
      source_.fail_at(place, "a switch takes a whole number, true or false");
    }
    return value->value;
  }

  void parse_switches() {
    const auto type = find_value_type(tokens_.peek().text);
    if (!type || is_floating(*type) || type == ValueType::int64) tokens_.unexpected("'bool' or 'int'");
    tokens_.next();
    const std::vector<Token> declared = parse_names(Declared::other_argument);
    for (const Token& name : declared) stencil_.switch_types[name.text] = *type;
    if (!tokens_.accept("=")) return;
    const double value = parse_switch_value(*type);
    for (const Token& name : declared) default_switches_[name.text] = value;
  }

  void parse_variant() {
    const Token name = tokens_.expect_name("the variant's name");
    if (!variant_places_.emplace(name.text, name.place).second)
      source_.fail_at(name.place, "the variant '{}' is declared twice", name.text);
    if (variant_places_.size() > most_variants)
      source_.fail_at(name.place, "more variants than the limit of {}", most_variants);
    Variant& variant = stencil_.variants.emplace_back(Variant{name.text});
    if (tokens_.at_end_of_statement()) return;
    tokens_.expect(":");
    do {
      const Token which = tokens_.expect_name("a switch");
      if (type_names_.contains(which.text)) {
        parse_type_choice(variant, which);
        continue;
      }
      if (!stencil_.switch_types.contains(which.text)) {
        source_.fail_at(which.place, "'{}' is no switch declared above.{}", which.text,
                        suggestion(which.text, names_.all()));
      }
      tokens_.expect("=");
      if (!variant.switches.emplace(which.text, parse_switch_value(stencil_.switch_types.at(which.text))).second) {
        source_.fail_at(which.place, "'{}' is set twice", which.text);
      }
    } while (tokens_.accept(","));
  }

  void complete_variants(const Token& stencil_name) {
    if (stencil_.variants.empty()) stencil_.variants.push_back({"default"});
    variant_places_.emplace("default", stencil_name.place);
    for (Variant& variant : stencil_.variants) {
      variant.switches.insert(default_switches_.begin(), default_switches_.end());
      for (const auto& entry : types_of_precisions_) stencil_.variant_types[variant.name].insert(entry);
      for (const std::string& name : type_names_) {
        if (stencil_.variant_types[variant.name].contains(name)) continue;
        source_.fail_at(variant_places_.at(variant.name), "the variant '{}' does not say what the type '{}' is",
                        variant.name, name);
      }
      for (const auto& entry : stencil_.switch_types) {
        if (variant.switches.contains(entry.first)) continue;
        source_.fail_at(variant_places_.at(variant.name), "the variant '{}' gives the switch '{}' no value",
                        variant.name, entry.first);
      }
    }
  }

  /// Without a domain line, the domain is every point that all outputs have.
  void complete_domain(const Token& stencil_name) {
    const bool declared = program_.domain.elements.has_value();
    std::optional<LevelExtent> shortest;
    bool has_output = false;
    for (const Argument& output : program_.arguments) {
      if (!output.is_output()) continue;
      has_output = true;
      if (!program_.domain.elements) program_.domain.elements = output.shape.elements;
      if (output.shape.levels && (!shortest || *output.shape.levels < *shortest)) shortest = output.shape.levels;
    }
    if (!has_output) source_.fail_at(stencil_name.place, "the stencil has no 'out' or 'inout' field");
    if (declared) return;
    if (!program_.domain.elements) program_.domain.elements = ElementKind::cell;
    program_.domain.levels = shortest.value_or(LevelExtent{});
    add_bounds(builtin::horizontal_start, builtin::horizontal_end, {ir::real(0), ir::scalar("n")});
    add_bounds(builtin::vertical_start, builtin::vertical_end, {ir::real(0), program_.all_levels(program_.domain).end});
  }

  static constexpr std::size_t most_variants = 100;

  TokenStream& tokens_;
  const Source& source_;
  Stencil& stencil_;
  ir::Program& program_;
  Names& names_;
  SetupLowering setup_;
  std::set<std::string> type_names_;
  std::set<std::string> types_of_variants_;
  std::map<std::string, ValueType> types_of_precisions_;
  bool has_used_type_name_ = false;
  std::map<std::string, double> default_switches_;
  std::map<std::string, ir::Place> variant_places_;
};

}  // namespace

bool parse_declarations(TokenStream& tokens, Stencil& stencil, Names& names) {
  return DeclarationParser(tokens, stencil, names).run();
}

bool at_declaration(const TokenStream& tokens) {
  // A type may be called `precision`, and start a step of a scan.
  if (tokens.peek().text == "precision" && tokens.peek(2).text == "[") return false;
  return is_among(declaration_words(), tokens.peek().text) && tokens.peek(1).text != "[";
}

void reject_statement(const TokenStream& tokens, const Token& word) {
  std::vector<std::string> words = declaration_words();
  words.insert(words.end(), formula_words().begin(), formula_words().end());
  tokens.source().fail_at(word.place, "'{}' starts neither a declaration nor a formula such as 't[e,k] = ...'.{}",
                          word.text, suggestion(word.text, words));
}

}  // namespace stencilbench::inline optimizer
