#include <algorithm>
#include <map>

#include "driver/foreign/dace_header.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

constexpr std::string_view table_prefix = "gt_conn_";

/// By the name that DaCe has for each parameter of a program. It numbers the members of a tuple: `q.v` may be `q_0`.
std::map<std::string, std::string> by_dace_names(const std::vector<std::string>& signature) {
  std::map<std::string, std::string> names;
  std::map<std::string, std::vector<std::string>> members;
  for (const std::string& parameter : signature) {
    std::string name;
    for (const std::string& part : split(parameter, '.')) {
      if (name.empty()) {
        name = part;
        continue;
      }
      std::vector<std::string>& siblings = members[name];
      if (siblings.empty() || siblings.back() != part) siblings.push_back(part);
      name += "_" + std::to_string(siblings.size() - 1);
    }
    names[name] = parameter;
  }
  return names;
}

/// A parameter that describes an array, such as `__vn_K_stride`.
struct ArraySymbol {
  enum class Fact : std::uint8_t { stride, first, end };

  std::string array;
  std::string dimension;
  Fact fact = Fact::stride;
};

/// Older programs have the elements and the slots of a field along one dimension, such as CE for C2E.
bool is_flattened(const std::string& dimension, const Shape& shape) {
  std::string name = shape.slots ? std::string(info(*shape.slots).name) : "";
  std::erase(name, '2');
  return dimension == name;
}

std::optional<FieldIndex> index_called(std::string dimension, const Shape& shape) {
  if (dimension.ends_with("Dim")) dimension.resize(dimension.size() - 3);
  const bool is_own_kind = shape.elements && to_lower(dimension) == name_of(*shape.elements);
  if (is_own_kind || (shape.elements && dimension == "source")) return FieldIndex::element;
  if (shape.slots && (dimension == "neighbor" || dimension == info(*shape.slots).name)) return FieldIndex::slot;
  // A vertical dimension may have any name.
  const bool is_another = find_element_kind(to_lower(dimension)) || find_table(dimension);
  return shape.levels && !is_another && (dimension.starts_with('K') || to_lower(dimension).starts_with("lev"))
             ? std::optional(FieldIndex::level)
             : std::nullopt;
}

class DaceBinding {
 public:
  DaceBinding(const std::string& name, const std::string& header, const ForeignCall& call,
              ForeignBundleBuilder& builder)
      : name_(name), header_(header), call_(call), builder_(builder), signature_(by_dace_names(call.signature)) {
    for (const DaceParameter& parameter : parameters_of("__program_" + name, header))
      declared_.emplace(parameter.name, parameter);
    for (const auto& entry : declared_) {
      if (const auto symbol = as_symbol(entry.first)) symbols_.emplace(symbol->array, *symbol);
    }
  }

  void run() {
    ForeignCode& code = builder_.code;
    code.layout = elements_contiguous.name;
    code.has_handle = true;
    code.routine = bind_function("__program_" + name_);
    code.set_up = bind_function("__dace_init_" + name_);
    code.tear_down = bind_function("__dace_exit_" + name_);
    constexpr std::size_t most_listed = 8;
    if (!faults_.empty()) fail("{}", first_few(faults_, most_listed, "; "));
  }

 private:
  std::string users_name(const std::string& name) const {
    return signature_.contains(name) ? signature_.at(name) : name;
  }

  std::optional<Argument> array_called(const std::string& name) const {
    const bool is_table = name.starts_with(table_prefix);
    const auto found = builder_.find_array(is_table ? name.substr(table_prefix.size()) : users_name(name));
    return found && (found->role == Role::table) == is_table ? found : std::nullopt;
  }

  std::optional<ArraySymbol> as_symbol(const std::string& name) const {
    using enum ArraySymbol::Fact;
    const std::map<std::string_view, ArraySymbol::Fact> endings = {
        {"_stride", stride}, {"_range_0", first}, {"_range_1", end}, {"_size", end}};
    for (const auto& [ending, fact] : endings) {
      if (!name.starts_with("__") || name.size() <= ending.size() + 2 || !name.ends_with(ending)) continue;
      const std::string both = name.substr(2, name.size() - ending.size() - 2);
      const std::size_t gap = both.rfind('_');
      if (gap != std::string::npos) return ArraySymbol{both.substr(0, gap), both.substr(gap + 1), fact};
    }
    return std::nullopt;
  }

  template <class Test>
  bool has_symbol(const std::string& array, Test test) const {
    const auto [begin, end] = symbols_.equal_range(array);
    return std::any_of(begin, end, [&](const auto& entry) { return test(entry.second); });
  }

  /// As GT4Py's allocators do it, whichever strides the header takes: elements first and padded, then levels.
  ForeignArray arranged(const std::string& name, const Argument& argument) const {
    const bool is_flat =
        has_symbol(name, [&](const ArraySymbol& symbol) { return is_flattened(symbol.dimension, argument.shape); });
    const IndexOrder flat = {ArrayIndex::slot, ArrayIndex::element, ArrayIndex::level};
    const auto declared = declared_.find(name);
    const bool has_type =
        declared != declared_.end() && declared->second.type && can_pass_as(argument.type, *declared->second.type);
    const NativeType type = has_type ? *declared->second.type : native_type_of(argument.type);
    if (is_flat) return builder_.arrange(argument, type, flat);
    const int alignment = builder_.bundle.backend == Backend::cpu ? 64 : 128;
    return builder_.arrange(argument, type, {ArrayIndex::element, ArrayIndex::level, ArrayIndex::slot},
                            alignment / size_of(container_of(type)));
  }

  std::int64_t value_of(const ArraySymbol& symbol, const Argument& argument) const {
    const ForeignArray array = arranged(symbol.array, argument);
    const Layout extents(argument.shape, call_.counts, call_.levels);
    const auto choose = [&](std::int64_t stride, std::int64_t extent) -> std::int64_t {
      return symbol.fact == ArraySymbol::Fact::stride ? stride : symbol.fact == ArraySymbol::Fact::end ? extent : 0;
    };
    if (is_flattened(symbol.dimension, argument.shape)) return choose(1, extents.elements * extents.slots);
    const std::optional<FieldIndex> index = index_called(symbol.dimension, argument.shape);
    if (!index) fail("{} is on {}, and has no dimension {}", symbol.array, to_string(argument.shape), symbol.dimension);
    switch (*index) {
      case FieldIndex::element: return choose(array.element_stride, extents.elements);
      case FieldIndex::slot: return choose(array.slot_stride, extents.slots);
      case FieldIndex::level: return choose(array.level_stride, extents.levels());
    }
    unreachable("an unknown index");
  }

  /// Of a field that the program does not use.
  std::int64_t value_of_unused(const ArraySymbol& symbol) const {
    if (symbol.fact != ArraySymbol::Fact::end) return symbol.fact == ArraySymbol::Fact::stride ? 1 : 0;
    const auto kind = find_element_kind(to_lower(symbol.dimension));
    return kind ? call_.counts[*kind] : call_.levels;
  }

  ForeignParameter bind(const DaceParameter& parameter) {
    const std::string& name = parameter.name;
    if (parameter.type_name == name_ + "Handle_t" || (parameter.type_name == "void" && name == "handle"))
      return {.kind = ForeignParameter::Kind::handle};
    if (!parameter.type) fail("its type, {}, is none that can be passed", parameter.type_name);
    const NativeType type = *parameter.type;
    // The program then keeps no time of its own.
    if (name == "gt_metrics_level" || name == "gt_compute_time") return pass_constant(0, type, parameter.is_pointer);
    if (const auto argument = array_called(name)) {
      if (!parameter.is_pointer) fail("it is no pointer, but the stencil has a field of that name");
      static_cast<void>(builder_.arrange(*argument, type, elements_first));
      return builder_.pass_array(*argument, arranged(name, *argument));
    }
    if (const auto scalar = builder_.find_scalar(users_name(name)))
      return builder_.pass_scalar(*scalar, type, parameter.is_pointer);
    if (signature_.contains(name))
      return parameter.is_pointer ? builder_.pass_unused_array(type) : pass_constant(0, type, false);
    if (const auto symbol = parameter.is_pointer ? std::nullopt : as_symbol(name)) {
      const auto argument = array_called(symbol->array);
      if (argument || declared_.contains(symbol->array) || signature_.contains(symbol->array)) {
        const std::int64_t value = argument ? value_of(*symbol, *argument) : value_of_unused(*symbol);
        return pass_constant(static_cast<double>(value), type, false);
      }
    }
    const bool is_table = name.starts_with(table_prefix);
    fail("{} has no {} of that name.{}", is_table ? "the grid" : call_.stencil.name(),
         is_table               ? "table"
         : parameter.is_pointer ? "field"
                                : "scalar",
         suggestion(name, builder_.known_names()));
  }

  ForeignRoutine bind_function(const std::string& function) {
    ForeignRoutine routine{{function}};
    for (const DaceParameter& parameter : parameters_of(function, header_)) {
      try {
        routine.parameters.push_back(bind(parameter));
      } catch (const UserError& error) {
        std::string fault = fmt::format("the parameter '{}' cannot be bound: {}", parameter.name, error.what());
        if (fault.ends_with('.')) fault.pop_back();
        if (!contains(faults_, fault)) faults_.push_back(fault);
      }
    }
    return routine;
  }

  const std::string& name_;
  const std::string& header_;
  const ForeignCall& call_;
  ForeignBundleBuilder& builder_;
  std::map<std::string, std::string> signature_;
  /// The program's own parameters, and by array those that describe it.
  std::map<std::string, DaceParameter> declared_;
  std::multimap<std::string, ArraySymbol> symbols_;
  std::vector<std::string> faults_;
};

}  // namespace

void bind_dace_header(const std::string& name, const std::string& header, const ForeignCall& call,
                      ForeignBundleBuilder& builder) {
  DaceBinding(name, header, call, builder).run();
}

}  // namespace stencilbench::inline driver
