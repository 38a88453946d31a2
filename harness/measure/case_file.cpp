#include "measure/case_file.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "mesh/tables.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench {
namespace {

NetcdfShape dimensions_of(const Shape& shape, const ElementCounts& counts, int nlev) {
  NetcdfShape dimensions;
  if (shape.elements) dimensions.push_back({std::string(name_of(*shape.elements)), counts[*shape.elements]});
  if (shape.is_matrix) dimensions.push_back({"row_level", nlev});
  if (shape.slots) dimensions.push_back({fmt::format("{}_slot", info(*shape.slots).name), info(*shape.slots).width});
  if (shape.levels)
    dimensions.push_back({shape.levels->past_nlev == 0 ? "level" : "half_level", nlev + shape.levels->past_nlev});
  return dimensions;
}

bool is_derived(Table table) {
  return table == Table::C2E2CO || table == Table::E2C2V || table == Table::E2C2E || table == Table::E2C2EO;
}

/// Visits a field in slabs of elements, so that no second copy of a large one is made. `visit` gets the rows, and
/// the field's offset of each value in the file's order.
template <class Visit>
void for_each_slab(const Field& field, Visit visit) {
  constexpr std::int64_t values_in_slab = 1 << 21;
  const Layout& layout = field.layout();
  const std::int64_t step = values_in_slab / (std::int64_t{layout.slots} * layout.levels());
  std::vector<std::int64_t> offsets;
  for (std::int64_t first = 0; first < layout.elements; first += step) {
    const std::int64_t count = std::min(step, layout.elements - first);
    offsets.clear();
    for (std::int64_t column = first * layout.slots; column < (first + count) * layout.slots; ++column) {
      for (int level = 0; level < layout.levels(); ++level) offsets.push_back(column * layout.column_size + level);
    }
    visit(field.shape().elements || field.shape().is_matrix ? std::optional(NetcdfRows{first, count}) : std::nullopt,
          offsets);
  }
}

NetcdfType stored_as(ValueType type) {
  return is_floating(type) ? NetcdfType::float64 : type == ValueType::integer ? NetcdfType::int32 : NetcdfType::byte;
}

}  // namespace

CaseFile::CaseFile(const std::filesystem::path& path) : file_(path) {
  stencil_name_ = trim(file_.text_attribute("stencil").value_or(""));
  if (stencil_name_.empty()) {
    fail("{}: not a case file, since it has no global attribute 'stencil'{}", name(),
         file_.has_variable("edge_of_cell") ? "; give a grid to --grid" : "");
  }
  // A kind that the stencil does not use may be left out.
  const auto count = [&](const char* kind) { return static_cast<double>(file_.dimension_length(kind).value_or(1)); };
  counts_ = checked_counts(count("cell"), count("edge"), count("vertex"), name());
  const auto half_levels = file_.dimension_length("half_level");
  if (!half_levels && !file_.dimension_length("level")) fail("{}: the dimension 'level' is missing", name());
  const std::int64_t levels = file_.dimension_length("level").value_or(half_levels.value_or(1) - 1);
  if (levels < min_levels || levels > max_levels) {
    fail("{}: a case must have {} to {} levels, but this one has {}", name(), min_levels, max_levels, levels);
  }
  nlev_ = static_cast<int>(levels);
}

double CaseFile::read_scalar(const std::string& variable, ValueType type) const {
  if (!file_.has_variable(variable)) fail("{}: the scalar '{}' is missing", name(), variable);
  const NetcdfShape shape = file_.shape(variable);
  if (shape.size() > 1 || (shape.size() == 1 && shape[0].length != 1))
    fail("{}: '{}' must be a single value, but has the shape {}", name(), variable, describe(shape));
  const double value = type == ValueType::real ? file_.read_doubles(variable)[0] : file_.read_ints(variable)[0];
  if (!std::isfinite(value)) fail("{}: the scalar '{}' is {}", name(), variable, value);
  return type == ValueType::boolean && value != 0 ? 1 : value;
}

Variant CaseFile::variant(const Stencil& stencil) const {
  std::map<std::string, double> switches;
  for (const auto& [variable, type] : stencil.switch_types) {
    if (file_.has_variable(variable)) switches[variable] = read_scalar(variable, type);
  }
  const auto named = file_.text_attribute("variant");
  std::vector<Variant> fitting = stencil.variants;
  std::erase_if(fitting, [&](const Variant& variant) {
    return named ? variant.name != trim(*named)
                 : !std::includes(variant.switches.begin(), variant.switches.end(), switches.begin(), switches.end());
  });
  if (fitting.size() != 1) {
    std::vector<std::string> names;
    for (const Variant& variant : stencil.variants) names.push_back(variant.name);
    fail("{}: the global attribute 'variant' must be one of {}, but is {}.{}", name(), join(names, ", "),
         named ? "'" + *named + "'" : "missing", named ? suggestion(*named, names) : "");
  }
  switches.merge(fitting[0].switches);
  return {fitting[0].name, switches};
}

void CaseFile::check_shape(const std::string& variable, const Shape& shape) const {
  const NetcdfShape wanted = dimensions_of(shape, counts_, nlev_);
  const auto require_kind = [&](ElementKind kind) {
    if (!file_.dimension_length(std::string(name_of(kind))))
      fail("{}: the dimension '{}' is missing, which '{}' needs", name(), name_of(kind), variable);
  };
  if (shape.elements) require_kind(*shape.elements);
  if (const auto table = find_table(variable)) require_kind(info(*table).target);
  if (!file_.has_variable(variable)) {
    fail("{}: the variable '{}' {} is missing.{}", name(), variable, describe(wanted),
         variable.size() > 6 ? suggestion(variable, file_.variable_names()) : "");
  }
  const NetcdfShape found = file_.shape(variable);
  // The names tell a transposed square array apart, but slot dimensions of equal width may stand in for each other.
  const auto fits = [](const NetcdfDimension& a, const NetcdfDimension& b) {
    return a.length == b.length && (a.name == b.name || b.name.ends_with("_slot"));
  };
  if (!std::equal(found.begin(), found.end(), wanted.begin(), wanted.end(), fits)) {
    fail("{}: '{}' has the shape {}, but must have {}", name(), variable, describe(found), describe(wanted));
  }
}

bool CaseFile::can_derive_tables() const {
  return std::all_of(all_tables.begin(), all_tables.end(), [&](const TableInfo& table) {
    return is_derived(table.table) || file_.has_variable(std::string(table.name));
  });
}

void CaseFile::check_arguments(const Stencil& stencil) const {
  for (const Table table : stencil.program.tables()) {
    const Argument argument = table_argument(table);
    if (!is_derived(table) || !can_derive_tables()) check_shape(argument.name, argument.shape);
  }
  const bool expects = has_expected(stencil);
  for (const Argument& argument : stencil.program.arguments) {
    if (argument.is_field()) check_shape(argument.name, argument.shape);
    if (argument.is_output() && expects) check_shape(expected_variable(argument.name), argument.shape);
  }
}

bool CaseFile::has_expected(const Stencil& stencil) const {
  const std::vector<Argument>& arguments = stencil.program.arguments;
  return std::any_of(arguments.begin(), arguments.end(), [&](const Argument& argument) {
    return argument.is_output() && file_.has_variable(expected_variable(argument.name));
  });
}

Mesh CaseFile::read_mesh() const {
  Mesh mesh{counts_};
  const auto read_tables = [&](bool derived) {
    for (const TableInfo& table : all_tables) {
      const Argument argument = table_argument(table.table);
      if (is_derived(table.table) != derived || !file_.has_variable(argument.name)) continue;
      check_shape(argument.name, argument.shape);
      mesh.table(table.table) = file_.read_ints(argument.name);
      check_table(mesh, table.table, name());
    }
  };
  read_tables(false);
  const bool complete = std::all_of(all_tables.begin(), all_tables.end(), [&](const TableInfo& table) {
    return file_.has_variable(std::string(table.name));
  });
  if (!complete && can_derive_tables()) derive_tables(mesh, name());
  read_tables(true);
  return mesh;
}

Scalars CaseFile::read_scalars(const Stencil& stencil) const {
  Scalars scalars;
  for (const ScalarSetup& setup : stencil.scalars) {
    if (!setup.is_property) scalars[setup.name] = read_scalar(setup.name, setup.type);
  }
  return scalars;
}

void CaseFile::read_field(const std::string& variable, Field& field) const {
  for_each_slab(field, [&](const std::optional<NetcdfRows>& rows, const std::vector<std::int64_t>& offsets) {
    const auto copy = [&](const auto& values) {
      for (std::size_t i = 0; i < offsets.size(); ++i) field.set(offsets[i], values[i]);
    };
    is_floating(field.type()) ? copy(file_.read_doubles(variable, rows)) : copy(file_.read_ints(variable, rows));
  });
}

void write_case_file(const std::filesystem::path& path, const Stencil& stencil, const Variant& variant,
                     const std::string& mesh_name, const CallData& call, const Fields& expected) {
  NetcdfWriter file(path);
  file.set_text_attribute("stencil", stencil.name());
  file.set_text_attribute("variant", variant.name);
  file.set_text_attribute("mesh", mesh_name);
  std::set<std::string> defined;
  const auto define = [&](const Shape& shape) {
    std::vector<std::string> names;
    for (const auto& [dimension, length] : dimensions_of(shape, call.mesh->counts, call.nlev())) {
      if (defined.insert(dimension).second) file.add_dimension(dimension, length);
      names.push_back(dimension);
    }
    return names;
  };
  for (const ElementKind kind : all_element_kinds) define({kind});
  for (const int past_nlev : {0, 1}) define({.levels = LevelExtent{0, past_nlev}});

  const auto write_field = [&](const std::string& variable, const Field& field) {
    file.add_variable(variable, stored_as(field.type()), define(field.shape()));
    for_each_slab(field, [&](const std::optional<NetcdfRows>& rows, const std::vector<std::int64_t>& offsets) {
      std::vector<double> values(offsets.size());
      std::transform(offsets.begin(), offsets.end(), values.begin(),
                     [&](std::int64_t offset) { return field.get(offset); });
      file.write(variable, std::span<const double>(values), rows);
    });
  };
  const auto write_scalar = [&](const std::string& variable, ValueType type) {
    file.add_variable(variable, stored_as(type));
    file.write(variable, std::span<const double>(&call.scalars.at(variable), 1));
  };
  for (const auto& [variable, field] : call.fields) write_field(variable, field);
  for (const ScalarSetup& setup : stencil.scalars) {
    if (!setup.is_property) write_scalar(setup.name, setup.type);
  }
  for (const auto& [variable, type] : stencil.switch_types) write_scalar(variable, type);
  for (const auto& [output, field] : expected) write_field(expected_variable(output), field);
  file.close();
}

}  // namespace stencilbench
