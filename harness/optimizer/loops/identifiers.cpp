#include "optimizer/loops/identifiers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "support/text.hpp"

namespace stencilbench::loops {
namespace {

bool is_reserved(const std::string& name) {
  static const std::vector<std::string> words = split(
      "alignas alignof and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class compl "
      "concept const const_cast consteval constexpr constinit continue co_await co_return co_yield decltype default "
      "delete do double dynamic_cast enum explicit export extern float for friend goto inline int long mutable "
      "namespace new noexcept not_eq nullptr operator or_eq private protected public register reinterpret_cast "
      "requires return short signed sizeof static static_assert static_cast struct switch template this thread_local "
      "throw try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t while xor xor_eq "
      "int32_t int64_t uint8_t vdouble vfloat vint vmask sb sb_call call k levels live mine tile part slot threadIdx "
      "blockIdx blockDim gridDim warpSize m i lane sb_mark sb_marker",
      ' ');
  return std::find(words.begin(), words.end(), name) != words.end();
}

/// Headers define macros such as INT32_MAX and NULL, and omp.h some in lower case.
bool may_be_macro(const std::string& name) {
  const bool upper_case = name.find_first_of("abcdefghijklmnopqrstuvwxyz") == std::string::npos;
  return (upper_case && (name.find('_') != std::string::npos || name == "NULL")) || name.starts_with("omp_") ||
         name.starts_with("kmp") || name.starts_with("_");
}

}  // namespace

std::string Identifiers::fresh(std::string wanted) {
  if (may_be_macro(wanted)) wanted = "my_" + wanted;
  std::string name = wanted;
  while (is_reserved(name) || (outer_ != nullptr && outer_->taken_.contains(name)) || !taken_.insert(name).second)
    name = fmt::format("{}_{}", wanted, ++ordinals_.try_emplace(wanted, 1).first->second);
  return name;
}

}  // namespace stencilbench::loops
