#include "optimizer/ir/stream_order.hpp"

#include <algorithm>

namespace stencilbench::ir {

bool StreamOrder::MemoryUse::overwrites(const MemoryUse& other) const {
  return std::any_of(written.begin(), written.end(), [&](const auto& name) { return other.touched.contains(name); });
}

StreamOrder::StreamOrder(const Program& program) : program_(program) {
  for (const std::span<const Map> kernel : program.kernels()) {
    MemoryUse& use = uses_.emplace_back();
    for (const Map& map : kernel) {
      for (const std::string& field : map.fields_read()) use.touched.insert(program.storage_of(field));
      for (const Assignment& assignment : map.body) use.written.insert(program.storage_of(assignment.field));
    }
    use.touched.insert(use.written.begin(), use.written.end());
  }
}

std::map<int, int> StreamOrder::needed_on_streams(int kernel) const {
  std::map<int, int> needed;
  for (int earlier = 0; earlier < kernel; ++earlier) {
    if (uses_[kernel].overwrites(uses_[earlier]) || uses_[earlier].overwrites(uses_[kernel]))
      needed[program_.schedules[earlier].stream] = earlier;
  }
  return needed;
}

std::vector<int> StreamOrder::awaited_by(int kernel) const {
  std::vector<int> awaited;
  for (const auto& [stream, earlier] : needed_on_streams(kernel)) {
    if (stream != program_.schedules[kernel].stream) awaited.push_back(earlier);
  }
  return awaited;
}

}  // namespace stencilbench::ir
