#include <deque>
#include <map>
#include <random>

#include "device/foreign/foreign_kernels.hpp"
#include "device/gpu_kernels.hpp"
#include "measure/timing/bench.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline measure {
namespace {

// Each spot is a transfer, so they are fewer and larger than on a CPU.
constexpr std::int64_t gpu_spots_per_output = 32;
constexpr std::int64_t gpu_spot_bytes = 256;

struct GpuEntry {
  /// It is one of these.
  std::unique_ptr<GpuKernels> own;
  std::unique_ptr<ForeignKernels> foreign;
  /// The arrays that it reads and writes.
  std::vector<GpuArray*> updated;

  GpuProgram& program() const { return foreign ? foreign->program() : own->program(); }
};

class GpuBench : public Bench {
 public:
  GpuBench(CallData& call, const Team& team, CacheState cache, Gpu& gpu, Outputs outputs)
      : call_(call),
        cache_(cache),
        outputs_(outputs),
        temporaries_(call, team),
        arrays_(gpu, team),
        foreign_arrays_(team, 0, &arrays_),
        spots_(gpu_spots_per_output, gpu_spot_bytes, std::random_device()()) {}

  void add(const Executable& implementation, const Scalars& scalars) override {
    GpuEntry& entry = implementations_.emplace_back();
    if (is_foreign(implementation.bundle)) {
      entry.foreign = std::make_unique<ForeignKernels>(implementation, call_, temporaries_, foreign_arrays_, scalars);
    } else {
      entry.own = std::make_unique<GpuKernels>(implementation, call_, temporaries_, arrays_, scalars);
      entry.own->upload();
    }
    for (const auto& [argument, field] : entry.foreign ? entry.foreign->copies() : entry.own->fields()) {
      if (argument->role == Role::inout) entry.updated.push_back(&arrays_.of(*field, argument->name));
      if (argument->role == Role::inout || (argument->is_output() && outputs_ == Outputs::checked))
        keep_first_values(*argument, *field);
    }
    restore_for_call(entry);
    entry.program().run();
  }

  std::size_t size() const override { return implementations_.size(); }

  double time(std::size_t implementation) override {
    const GpuEntry& entry = implementations_[implementation];
    return entry.program().time([&] { prepare(entry); }, cache_ == CacheState::cold);
  }

  double time_plainly(std::size_t implementation, std::optional<std::size_t> launch) override {
    const GpuEntry& entry = implementations_[implementation];
    prepare(entry);
    const Stopwatch clock;
    launch ? entry.program().run(*launch) : entry.program().run();
    return clock.seconds();
  }

  TimingRemarks remarks(std::size_t implementation) override {
    return implementations_[implementation].program().remarks();
  }

  const SpotChecks& spots() const override { return spots_; }

  void reset_outputs() override {
    for (const auto& [array, first] : first_values_) array->copy_from(first);
  }

  const Fields& results() override {
    if (last_run_->foreign) {
      last_run_->foreign->fetch_outputs();
      return call_.fields;
    }
    for (const auto& [argument, field] : last_run_->own->fields()) {
      if (argument->is_output()) arrays_.of(*field, argument->name).download(*field, arrays_.team());
    }
    return call_.fields;
  }

 private:
  void keep_first_values(const Argument& output, const Field& field) {
    Gpu& gpu = arrays_.gpu();
    GpuArray& array = arrays_.of(field, output.name);
    const auto [entry, added] = first_values_.try_emplace(&array, gpu, field, output.name);
    if (!added) return;
    entry->second.copy_from(array);
    if (outputs_ == Outputs::unchecked) return;
    const KernelArgument bound = array.as(output);
    const DeviceAddress start = bound.bits + bound.first * size_of(field.type());
    spots_.watch({output.name, field.type(), (bound.end - bound.first) * size_of(field.type()),
                  [&gpu, start](std::int64_t at, std::span<std::byte> to) { gpu.download(to, start + at); },
                  [&gpu, start](std::int64_t at, std::span<const std::byte> from) { gpu.upload(start + at, from); }});
  }

  void restore_for_call(const GpuEntry& entry) {
    for (GpuArray* array : entry.updated) array->copy_from(first_values_.at(array));
    spots_.reset();
    last_run_ = &entry;
  }

  void prepare(const GpuEntry& entry) {
    restore_for_call(entry);
    if (cache_ == CacheState::cold) return;
    entry.program().run();
    restore_for_call(entry);
  }

  CallData& call_;
  CacheState cache_;
  Outputs outputs_;
  Temporaries temporaries_;
  GpuArrays arrays_;
  ForeignArrays foreign_arrays_;
  std::deque<GpuEntry> implementations_;
  const GpuEntry* last_run_ = nullptr;
  std::map<GpuArray*, GpuArray> first_values_;
  SpotChecks spots_;
};

}  // namespace

std::unique_ptr<Bench> make_gpu_bench(CallData& call, const Team& team, CacheState cache, Gpu& gpu, Outputs outputs) {
  return std::make_unique<GpuBench>(call, team, cache, gpu, outputs);
}

}  // namespace stencilbench::inline measure
