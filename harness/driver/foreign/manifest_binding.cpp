#include <algorithm>
#include <map>

#include "driver/foreign/bundle_builder.hpp"
#include "driver/foreign/manifest.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

constexpr std::size_t manifest_source_limit = 16'000'000;

/// A word of `arguments`: NAME, then any of (ORDER), +NUMBER and :TYPE.
struct ArgumentWord {
  explicit ArgumentWord(std::string text) {
    if (const std::size_t colon = text.rfind(':'); colon != std::string::npos) {
      require_choice("type", text.substr(colon + 1), {"double", "float", "half", "int32", "int64", "bool"});
      type = find_named<NativeType>(text.substr(colon + 1));
      text.resize(colon);
    }
    const std::size_t sign = parse_real(text) ? std::string::npos : text.find_first_of("+-");
    if (sign != std::string::npos) {
      const auto number = parse_integer(text.substr(sign + 1));
      if (!number || *number < 0 || *number > 1'000'000) fail("only a small whole number can be added or subtracted");
      offset = static_cast<double>(text[sign] == '+' ? *number : -*number);
      text.resize(sign);
    }
    const std::size_t bracket = text.ends_with(')') ? text.find('(') : std::string::npos;
    if (bracket != std::string::npos) order = split(text.substr(bracket + 1, text.size() - bracket - 2), ',');
    name = text.substr(0, bracket);
  }

  std::string name;
  std::vector<std::string> order;
  double offset = 0;
  std::optional<NativeType> type;
};

/// The names that gfortran and nvfortran give a routine that has no BIND(C).
std::vector<std::string> symbols_for(const std::string& routine, bool is_fortran) {
  if (routine.empty()) return {};
  if (!is_fortran) return {routine};
  const std::string name = to_lower(routine);
  const std::size_t colons = name.find("::");
  if (colons == std::string::npos)
    return name == routine ? std::vector{name, name + "_"} : std::vector{routine, name, name + "_"};
  const std::string holder = name.substr(0, colons);
  return {fmt::format("__{}_MOD_{}", holder, name.substr(colons + 2)),
          fmt::format("{}_{}_", holder, name.substr(colons + 2))};
}

class ManifestBinding {
 public:
  ManifestBinding(const Manifest& manifest, const ForeignCall& call)
      : manifest_(manifest), call_(call), builder_(call) {
    const ElementCounts& counts = call.counts;
    nproma_ = manifest.nproma > 0 ? manifest.nproma : std::max({counts.cells, counts.edges, counts.vertices});
  }

  Bundle run() {
    ForeignCode& code = builder_.code;
    code.routine.symbols = symbols_for(manifest_.routine, manifest_.is_fortran);
    for (const Manifest::Word& word : manifest_.arguments) {
      try {
        code.routine.parameters.push_back(bind(ArgumentWord(word.text)));
      } catch (const UserError& error) {
        fail("{}:{}: the argument '{}' cannot be bound: {}", manifest_.file.string(), word.line, printable(word.text),
             printable(error.what()));
      }
    }
    if (!manifest_.set_up.empty())
      code.set_up = {symbols_for(manifest_.set_up, manifest_.is_fortran), code.routine.parameters};
    code.tear_down.symbols = symbols_for(manifest_.tear_down, manifest_.is_fortran);
    code.layout = has_blocks()                                       ? fmt::format("blocks of {}", nproma_)
                  : manifest_.layout == Manifest::Layout::by_columns ? std::string(levels_contiguous.name)
                                                                     : std::string(elements_contiguous.name);
    code.directives = manifest_.directives;
    builder_.bundle.backend = manifest_.device;
    builder_.bundle.flags = manifest_.flags;
    at_place(manifest_.file.string(), [&] { read_code(); });
    return builder_.finish();
  }

 private:
  bool has_blocks() const { return manifest_.layout == Manifest::Layout::blocks; }

  void read_code() {
    const std::filesystem::path folder = manifest_.file.parent_path();
    if (!manifest_.library.empty())
      return store_foreign_library(read_shared_object(folder / manifest_.library), builder_.bundle);
    for (const std::string& source : manifest_.sources) {
      const std::string name = std::filesystem::path(source).filename();
      // A compiler takes "-x" for an option, and "@x" for a file of options.
      const bool is_reserved =
          name == foreign_description_file || name == foreign_library_file || name == "bundle.json";
      if (name.empty() || name.find_first_of(".-@") == 0 || printable(name) != name || is_reserved)
        fail("a source cannot be called '{}'", printable(name));
      if (!builder_.bundle.files.emplace(name, read_text_file(folder / source, manifest_source_limit)).second)
        fail("two sources are called '{}', but all are compiled in one folder", name);
      if (language_of(name)) builder_.code.sources.push_back(name);
    }
    if (builder_.code.sources.empty())
      fail("none of the sources is C, C++ or Fortran; build anything else into a 'library'");
  }

  IndexOrder usual_order(const Argument& argument) const {
    using enum ArrayIndex;
    if (!has_blocks()) return manifest_.layout == Manifest::Layout::by_columns ? levels_first : elements_first;
    return argument.role == Role::table ? IndexOrder{element, block, slot} : IndexOrder{element, slot, level, block};
  }

  IndexOrder order_of(const ArgumentWord& word, const Argument& argument) const {
    if (word.order.empty()) return usual_order(argument);
    const Shape& shape = argument.shape;
    std::map<std::string, ArrayIndex> unnamed;
    if (has_index(shape, FieldIndex::element)) unnamed["element"] = ArrayIndex::element;
    if (shape.slots) unnamed["slot"] = ArrayIndex::slot;
    if (shape.levels) unnamed["level"] = ArrayIndex::level;
    if (shape.elements && has_blocks()) unnamed["block"] = ArrayIndex::block;
    std::vector<std::string> names = mapped(unnamed, [](const auto& entry) { return entry.first; });
    IndexOrder order;
    for (const std::string& name : word.order) {
      if (auto index = unnamed.extract(name)) order.push_back(index.mapped());
    }
    if (!unnamed.empty() || order.size() != word.order.size())
      fail("the brackets must hold each of {} once, fastest first", join(names, ", "));
    return order;
  }

  NativeType type_of(const ArgumentWord& word, ValueType own) const {
    if (word.type) return *word.type;
    return own == ValueType::boolean && manifest_.is_fortran ? NativeType::int32 : native_type_of(own);
  }

  ForeignParameter bind_array(const ArgumentWord& word, const Argument& argument, ForeignArray::Content content) {
    if (word.offset != 0) fail("nothing can be added to an array");
    ForeignArray array =
        builder_.arrange(argument, type_of(word, argument.type), order_of(word, argument), has_blocks() ? nproma_ : 0);
    array.content = content;
    if (argument.role == Role::table) array.first_index = manifest_.first_index;
    return builder_.pass_array(argument, array);
  }

  std::optional<ForeignParameter> bind_as_array(const ArgumentWord& word) {
    using enum ForeignArray::Content;
    const auto own = builder_.find_array(word.name);
    for (const Argument& temporary : manifest_.temporaries) {
      if (temporary.name != word.name) continue;
      if (own || builder_.find_scalar(word.name)) fail("the stencil has that name already");
      return bind_array(word, temporary, values);
    }
    if (own && own->role == Role::table && has_blocks())
      fail("in blocks a table is two arrays, {0}.idx and {0}.blk", word.name);
    if (own) return bind_array(word, *own, values);
    const std::size_t dot = word.name.find('.');
    const auto table = find_table(word.name.substr(0, dot));
    if (!table) return std::nullopt;
    require_choice("part of a table", word.name.substr(dot + 1), {"idx", "blk"});
    if (!has_blocks()) fail("a table has those parts only under 'layout blocks'");
    return bind_array(word, table_argument(*table), word.name.ends_with("idx") ? indices : blocks);
  }

  /// ICON's names for the size of a block, the number of blocks, and the elements in the last.
  std::map<std::string, std::int64_t> block_sizes() const {
    if (!has_blocks()) return {};
    std::map<std::string, std::int64_t> sizes = {{"nproma", nproma_}};
    for (const ElementKind kind : all_element_kinds) {
      const std::int64_t count = (call_.counts[kind] + nproma_ - 1) / nproma_;
      sizes[fmt::format("nblks_{}", name_of(kind)[0])] = count;
      sizes[fmt::format("npromz_{}", name_of(kind)[0])] = call_.counts[kind] - (count - 1) * nproma_;
    }
    return sizes;
  }

  ForeignParameter bind(const ArgumentWord& word) {
    if (const auto array = bind_as_array(word)) return *array;
    const bool by_reference = manifest_.is_fortran;
    const auto scalar = builder_.find_scalar(word.name);
    const std::map<std::string, std::int64_t> sizes = block_sizes();
    const std::optional<double> number = sizes.contains(word.name) ? sizes.at(word.name) : parse_real(word.name);
    if (!scalar && !number) {
      std::vector<std::string> names = builder_.known_names();
      for (const auto& size : sizes) names.push_back(size.first);
      fail("{} has no field, table or scalar of that name.{}", call_.stencil.name(), suggestion(word.name, names));
    }
    if (!word.order.empty()) fail("a scalar has no indices");
    if (!scalar) {
      const bool is_whole = sizes.contains(word.name) || parse_integer(word.name);
      return pass_constant(*number + word.offset, type_of(word, is_whole ? ValueType::integer : ValueType::real),
                           by_reference);
    }
    ForeignParameter parameter = builder_.pass_scalar(*scalar, type_of(word, scalar->type), by_reference);
    parameter.value = word.offset;
    return parameter;
  }

  const Manifest& manifest_;
  const ForeignCall& call_;
  ForeignBundleBuilder builder_;
  std::int64_t nproma_;
};

class ManifestSource : public ForeignSource {
 public:
  explicit ManifestSource(const std::filesystem::path& file) : manifest_(parse_manifest(file)) {
    path = file;
    stencil = manifest_.stencil;
    variants = manifest_.variants;
    label = file.stem();
  }

  Bundle bind(const ForeignCall& call) const override { return ManifestBinding(manifest_, call).run(); }

 private:
  Manifest manifest_;
};

}  // namespace

std::unique_ptr<ForeignSource> read_manifest(const std::filesystem::path& file) {
  return std::make_unique<ManifestSource>(file);
}

}  // namespace stencilbench::inline driver
