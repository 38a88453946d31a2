#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace stencilbench::inline support {

/// Names this process among all that ever ran on any host, in a form that suits a file name. What a process leaves on
/// a disk carries its tag, so that another can tell without locks whether it is still needed.
std::string process_tag();

enum class Liveness : std::uint8_t {
  running,
  ended,
  /// It ran on another host, in another container or before the last boot; or the text is no tag.
  unknown,
};

Liveness liveness_of(std::string_view tag);

/// "process 12 on node7".
std::string describe_process(std::string_view tag);

}  // namespace stencilbench::inline support
