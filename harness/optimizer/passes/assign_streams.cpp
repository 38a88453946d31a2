#include <fmt/core.h>

#include <algorithm>

#include "optimizer/passes/passes.hpp"

namespace stencilbench::passes {
namespace {

struct MemoryUse {
  std::set<std::string> written;
  /// Read or written.
  std::set<std::string> touched;

  bool overwrites(const MemoryUse& other) const {
    return std::any_of(written.begin(), written.end(), [&](const auto& name) { return other.touched.contains(name); });
  }
};

MemoryUse memory_use_of(const Program& program, std::span<const ir::Map> kernel) {
  MemoryUse use;
  for (const ir::Map& map : kernel) {
    for (const std::string& field : map.fields_read()) use.touched.insert(program.storage_of(field));
    for (const ir::Assignment& assignment : map.body) use.written.insert(program.storage_of(assignment.field));
  }
  use.touched.insert(use.written.begin(), use.written.end());
  return use;
}

}  // namespace

Program assign_streams(Program program, const OptimizerOptions& options) {
  if (options.gpu->streams == 1) return program;
  const std::vector<std::span<ir::Map>> kernels = program.kernels();
  std::vector<MemoryUse> uses;
  std::vector<int> last_on_stream(options.gpu->streams, -1);
  for (int kernel = 0; kernel < std::ssize(kernels); ++kernel) {
    const MemoryUse& use = uses.emplace_back(memory_use_of(program, kernels[kernel]));
    std::vector<int> needed_on_stream(last_on_stream.size(), -1);
    for (int earlier = 0; earlier < kernel; ++earlier) {
      if (use.overwrites(uses[earlier]) || uses[earlier].overwrites(use))
        needed_on_stream[kernels[earlier][0].stream] = earlier;
    }
    // Behind a kernel that it needs anyway, or else on the stream that has been idle longest.
    auto stream =
        static_cast<int>(std::min_element(last_on_stream.begin(), last_on_stream.end()) - last_on_stream.begin());
    for (int other = 0; other < std::ssize(last_on_stream); ++other) {
      if (last_on_stream[other] >= 0 && needed_on_stream[other] == last_on_stream[other]) stream = other;
    }
    last_on_stream[stream] = kernel;
    needed_on_stream[stream] = -1;
    std::erase(needed_on_stream, -1);
    std::string waits;
    for (const int earlier : needed_on_stream) waits += ", after " + kernels[earlier][0].name();
    for (ir::Map& map : kernels[kernel]) {
      map.stream = stream;
      map.after = needed_on_stream;
    }
    program.note(fmt::format("{} runs on stream {}{}", kernels[kernel][0].name(), stream, waits));
  }
  return program;
}

}  // namespace stencilbench::passes
