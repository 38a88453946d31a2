#include <fmt/core.h>

#include <algorithm>

#include "optimizer/ir/stream_order.hpp"
#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {

Program assign_streams(Program program, const OptimizerOptions& options) {
  if (options.gpu->streams == 1) return program;
  const std::vector<std::span<ir::Map>> kernels = program.kernels();
  const ir::StreamOrder order(program);
  std::vector<int> last_on_stream(options.gpu->streams, -1);
  for (int kernel = 0; kernel < std::ssize(kernels); ++kernel) {
    // Behind a kernel that it needs anyway, or else on the stream that has been idle longest.
    int& stream = program.schedules[kernel].stream;
    stream = static_cast<int>(std::min_element(last_on_stream.begin(), last_on_stream.end()) - last_on_stream.begin());
    for (const auto& [other, needed] : order.needed_on_streams(kernel)) {
      if (needed == last_on_stream[other]) stream = other;
    }
    last_on_stream[stream] = kernel;
    std::string waits;
    for (const int earlier : order.awaited_by(kernel)) waits += ", after " + kernels[earlier][0].name();
    program.note(fmt::format("{} runs on stream {}{}", kernels[kernel][0].name(), stream, waits));
  }
  return program;
}

}  // namespace stencilbench::passes
