#pragma once

#include <string>
#include <vector>

namespace stencilbench::inline support {

/// The text as one word of a command that the user may paste into a shell. A plain word stays as it is.
std::string shell_quoted(const std::string& word);

/// Each word quoted, with spaces between.
std::string shell_command(const std::vector<std::string>& words);

}  // namespace stencilbench::inline support
