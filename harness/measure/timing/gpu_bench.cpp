#include <deque>
#include <set>

#include "device/foreign/foreign_kernels.hpp"
#include "device/gpu_kernels.hpp"
#include "measure/timing/bench.hpp"
#include "measure/timing/gpu_spots.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline measure {
namespace {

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
        spots_(gpu) {}

  void add(const Executable& implementation, const Scalars& scalars) override {
    GpuEntry& entry = implementations_.emplace_back();
    if (is_foreign(implementation.bundle)) {
      entry.foreign = std::make_unique<ForeignKernels>(implementation, call_, temporaries_, foreign_arrays_, scalars);
    } else {
      entry.own = std::make_unique<GpuKernels>(implementation, call_, temporaries_, arrays_, scalars);
      entry.own->upload();
    }
    for (const auto& [argument, field] : entry.foreign ? entry.foreign->copies() : entry.own->fields()) {
      GpuArray& array = entry.foreign ? arrays_.of(*field, argument->name) : arrays_.of(*argument, *field);
      const bool is_checked = argument->is_output() && outputs_ == Outputs::checked;
      if (argument->role == Role::inout) entry.updated.push_back(&array);
      if (argument->role == Role::inout || is_checked) array.keep_first_values();
      if (is_checked && checked_.insert(&array).second) spots_.watch_array(*argument, field->type(), array);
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
    for (GpuArray* array : checked_) array->copy_back();
  }

  const Fields& results() override {
    if (last_run_->foreign) {
      last_run_->foreign->fetch_outputs();
      downloaded_.clear();
    } else {
      last_run_->own->download_outputs(downloaded_);
    }
    return call_.fields;
  }

 private:
  void restore_for_call(const GpuEntry& entry) {
    for (GpuArray* array : entry.updated) array->copy_back();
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
  std::set<GpuArray*> checked_;
  Downloaded downloaded_;
  GpuSpots spots_;
};

}  // namespace

std::unique_ptr<Bench> make_gpu_bench(CallData& call, const Team& team, CacheState cache, Gpu& gpu, Outputs outputs) {
  return std::make_unique<GpuBench>(call, team, cache, gpu, outputs);
}

}  // namespace stencilbench::inline measure
