#include "bundle/foreign_code.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/error.hpp"
#include "support/text.hpp"

namespace stencilbench::inline bundle {

// These names are part of the stored format.
NLOHMANN_JSON_SERIALIZE_ENUM(NativeType, {{NativeType::float64, "double"},
                                          {NativeType::float32, "float"},
                                          {NativeType::float16, "half"},
                                          {NativeType::int32, "int32"},
                                          {NativeType::int64, "int64"},
                                          {NativeType::boolean, "bool"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ForeignArray::Content, {{ForeignArray::Content::values, "values"},
                                                     {ForeignArray::Content::indices, "indices"},
                                                     {ForeignArray::Content::blocks, "blocks"}})
NLOHMANN_JSON_SERIALIZE_ENUM(ForeignParameter::Kind, {{ForeignParameter::Kind::array, "array"},
                                                      {ForeignParameter::Kind::scalar, "scalar"},
                                                      {ForeignParameter::Kind::constant, "constant"},
                                                      {ForeignParameter::Kind::handle, "handle"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Directives, {{Directives::none, "none"},
                                          {Directives::openmp, "openmp"},
                                          {Directives::openacc, "openacc"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForeignArray, argument, type, content, first_index, block_size, block_stride,
                                   element_stride, slot_stride, level_stride, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForeignParameter, kind, type, value, scalar, array, by_reference)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForeignRoutine, symbols, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ForeignCode, layout, arrays, set_up, routine, tear_down, has_handle, sources,
                                   directives)

namespace {

constexpr std::string_view base64_digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void require_sound_description(const ForeignCode& code, const Bundle& bundle) {
  if (code.routine.symbols.empty()) fail("it names no routine");
  for (const ForeignRoutine* routine : {&code.set_up, &code.routine, &code.tear_down}) {
    for (const ForeignParameter& parameter : routine->parameters) {
      const bool is_listed = parameter.array >= 0 && parameter.array < std::ssize(code.arrays);
      if (parameter.kind == ForeignParameter::Kind::array && !is_listed) fail("there is no array {}", parameter.array);
    }
  }
  for (const std::string& source : code.sources) {
    if (!bundle.files.contains(source) || !language_of(source)) fail("'{}' is no source", printable(source));
  }
  if (code.sources.empty() && !bundle.files.contains(foreign_library_file)) fail("it has no sources and no library");
}

}  // namespace

std::string_view name_of(NativeType type) {
  switch (type) {
    case NativeType::float64: return "double";
    case NativeType::float32: return "float";
    case NativeType::float16: return "half";
    case NativeType::int32: return "int32";
    case NativeType::int64: return "int64";
    case NativeType::boolean: return "bool";
  }
  unreachable("an unknown native type");
}

std::optional<NativeType> find_native_type(std::string_view name) {
  using enum NativeType;
  for (const NativeType type : {float64, float32, float16, int32, int64, boolean}) {
    if (name_of(type) == name) return type;
  }
  return std::nullopt;
}

NativeType native_type_of(ValueType type) {
  switch (type) {
    case ValueType::real: return NativeType::float64;
    case ValueType::single: return NativeType::float32;
    case ValueType::half: return NativeType::float16;
    case ValueType::integer: return NativeType::int32;
    case ValueType::int64: return NativeType::int64;
    case ValueType::boolean: return NativeType::boolean;
  }
  unknown_value_type();
}

ValueType container_of(NativeType type) {
  switch (type) {
    case NativeType::float64: return ValueType::real;
    case NativeType::int64: return ValueType::int64;
    case NativeType::float32: return ValueType::single;
    case NativeType::float16: return ValueType::half;
    case NativeType::int32: return ValueType::integer;
    case NativeType::boolean: return ValueType::boolean;
  }
  unreachable("an unknown native type");
}

bool can_pass_as(ValueType type, NativeType native) {
  return native == native_type_of(type) || (type == ValueType::integer && native == NativeType::int64) ||
         (type == ValueType::boolean && native == NativeType::int32);
}

bool ForeignCode::takes_scalar(const std::string& name) const {
  return std::any_of(routine.parameters.begin(), routine.parameters.end(), [&](const ForeignParameter& parameter) {
    return parameter.kind == ForeignParameter::Kind::scalar && parameter.scalar == name;
  });
}

void describe_foreign_code(const ForeignCode& code, Bundle& bundle) {
  bundle.source = foreign_description_file;
  bundle.files[bundle.source] = nlohmann::json(code).dump(1, ' ', false, nlohmann::json::error_handler_t::replace);
}

ForeignCode foreign_code_of(const Bundle& bundle) {
  try {
    auto code = nlohmann::json::parse(bundle.files.at(foreign_description_file)).get<ForeignCode>();
    require_sound_description(code, bundle);
    return code;
  } catch (const nlohmann::json::exception& error) {
    fail("{} is damaged: {}", foreign_description_file, error.what());
  } catch (const UserError& error) {
    fail("{} is damaged: {}", foreign_description_file, error.what());
  }
}

void store_foreign_library(std::string_view bytes, Bundle& bundle) {
  std::string text;
  unsigned bits = 0;
  unsigned pending = 0;
  for (const char byte : bytes) {
    bits = bits << 8U | static_cast<unsigned char>(byte);
    for (pending += 8; pending >= 6; pending -= 6) text += base64_digits[bits >> (pending - 6) & 63U];
  }
  if (pending > 0) text += base64_digits[bits << (6 - pending) & 63U];
  text.resize((text.size() + 3) / 4 * 4, '=');
  bundle.files[foreign_library_file] = std::move(text);
}

std::string foreign_library_of(const Bundle& bundle) {
  std::array<int, 256> value_of{};
  value_of.fill(-1);
  for (int value = 0; value < std::ssize(base64_digits); ++value)
    value_of[static_cast<unsigned char>(base64_digits[value])] = value;
  std::string bytes;
  unsigned bits = 0;
  unsigned pending = 0;
  for (const char digit : bundle.files.at(foreign_library_file)) {
    if (digit == '=') break;
    const int value = value_of[static_cast<unsigned char>(digit)];
    if (value < 0) fail("{} is damaged", foreign_library_file);
    bits = bits << 6U | static_cast<unsigned>(value);
    pending += 6;
    if (pending < 8) continue;
    pending -= 8;
    bytes += static_cast<char>(bits >> pending);
  }
  return bytes;
}

std::optional<SourceLanguage> language_of(const std::string& file_name) {
  const std::string extension = std::filesystem::path(file_name).extension();
  if (extension == ".c") return SourceLanguage::c;
  if (extension == ".cpp" || extension == ".cc" || extension == ".cxx" || extension == ".C") return SourceLanguage::cxx;
  for (const char* fortran : {".f", ".f90", ".f95", ".f03", ".f08"}) {
    if (to_lower(extension) == fortran) return SourceLanguage::fortran;
  }
  return std::nullopt;
}

}  // namespace stencilbench::inline bundle
