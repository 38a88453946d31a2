#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <set>

#include "device/eviction.hpp"
#include "device/foreign/foreign_kernels.hpp"
#include "device/kernels.hpp"
#include "measure/timing/bench.hpp"
#include "measure/timing/disturbance.hpp"
#include "support/stopwatch.hpp"

namespace stencilbench::inline measure {
namespace {

constexpr std::int64_t cpu_spots_per_output = 128;
constexpr std::int64_t cpu_spot_bytes = 64;

/// One implementation, and the memory that it uses.
struct CpuEntry {
  /// It is one of these.
  std::unique_ptr<CpuKernels> own;
  std::unique_ptr<ForeignKernels> foreign;
  std::vector<Field*> fields;
  /// Those that it reads and writes.
  std::vector<Field*> updated;
  MemoryRanges read_only;
  MemoryRanges written;
  std::set<const Field*> written_fields;
};

/// Recent times for flushing some fields when none of them is in a cache.
struct IdleFlushes {
  std::deque<double> seconds;
  int timed_calls = 0;
};

class CpuBench : public Bench {
 public:
  CpuBench(CallData& call, const Team& team, CacheState cache, std::uint64_t placement, Outputs outputs)
      : call_(call),
        team_(team),
        cache_(cache),
        outputs_(outputs),
        temporaries_(call, team, placement),
        foreign_arrays_(team, placement),
        spots_(cpu_spots_per_output, cpu_spot_bytes, placement) {
    for (const auto& entry : call.fields) cached_.insert(&entry.second);
  }

  void add(const Executable& implementation, const Scalars& scalars) override {
    CpuEntry& entry = implementations_.emplace_back();
    if (is_foreign(implementation.bundle)) {
      // Its copies are made from these.
      reset_outputs();
      entry.foreign = std::make_unique<ForeignKernels>(implementation, call_, temporaries_, foreign_arrays_, scalars);
    } else {
      entry.own = std::make_unique<CpuKernels>(implementation, call_, temporaries_, scalars);
    }
    for (const auto& [argument, field] : entry.foreign ? entry.foreign->copies() : entry.own->fields()) {
      const bool is_written = argument->is_output() || argument->role == Role::temporary;
      entry.fields.push_back(field);
      (is_written ? entry.written : entry.read_only).emplace_back(field->bytes());
      if (is_written) entry.written_fields.insert(field);
      if (argument->role == Role::inout) entry.updated.push_back(field);
      if (argument->role == Role::inout || (argument->is_output() && outputs_ == Outputs::checked))
        keep_first_values(argument->name, *field);
    }
    restore_for_call(entry);
    run(entry, std::nullopt);
  }

  std::size_t size() const override { return implementations_.size(); }

  double time(std::size_t implementation) override {
    CpuEntry& entry = implementations_[implementation];
    prepare(entry);
    start_watching_threads(team_);
    double seconds = run(entry, std::nullopt);
    if (flushes_lines()) seconds += write_back(entry);
    lost_seconds_ = seconds_lost_by_threads(team_);
    if (flushes_lines()) {
      // The rest goes too, so that the next call finds the same state whichever came before.
      evict_from_caches(entry.read_only, team_);
      cached_.clear();
    }
    return seconds;
  }

  double time_plainly(std::size_t implementation, std::optional<std::size_t> launch) override {
    prepare(implementations_[implementation]);
    return run(implementations_[implementation], launch);
  }

  double lost_seconds() const override { return lost_seconds_; }
  const SpotChecks& spots() const override { return spots_; }

  void reset_outputs() override {
    for (const auto& entry : first_values_) restore(*entry.first);
  }

  const Fields& results() override {
    if (last_run_->foreign) last_run_->foreign->fetch_outputs();
    for (const auto& entry : first_values_) cached_.insert(entry.first);
    return call_.fields;
  }

 private:
  bool flushes_lines() const { return cache_ == CacheState::cold && can_flush_lines(); }

  void keep_first_values(const std::string& name, Field& field) {
    const std::int64_t count = field.layout().elements;
    const auto [entry, added] = first_values_.try_emplace(&field, field.type(), field.shape(),
                                                          ElementCounts{count, count, count}, call_.nlev());
    if (!added) return;
    entry->second.copy_from(field, team_);
    cached_.insert(&entry->second);
    if (outputs_ == Outputs::unchecked) return;
    auto* const values = static_cast<std::byte*>(field.data()) - field.layout().origin * size_of(field.type());
    OutputMemory memory{
        name, field.type(), field.layout().size() * size_of(field.type()),
        [values](std::int64_t at, std::span<std::byte> to) { std::memcpy(to.data(), values + at, to.size()); },
        [values](std::int64_t at, std::span<const std::byte> from) {
          std::memcpy(values + at, from.data(), from.size());
        }};
    for (const std::int64_t offset : spots_.watch(std::move(memory)))
      spot_lines_.emplace_back(values + offset, cpu_spot_bytes);
  }

  void restore(Field& field) {
    if (flushes_lines()) return copy_past_caches(field.bytes(), first_values_.at(&field).bytes(), team_);
    field.copy_from(first_values_.at(&field), team_);
  }

  void restore_for_call(const CpuEntry& entry) {
    for (Field* field : entry.updated) restore(*field);
    spots_.reset();
  }

  void prepare(const CpuEntry& entry) {
    restore_for_call(entry);
    if (cache_ == CacheState::warm) {
      run(entry, std::nullopt);
      restore_for_call(entry);
      return;
    }
    MemoryRanges ranges = spot_lines_;
    for (const Field* field : cached_) ranges.emplace_back(field->bytes());
    evict_from_caches(ranges, team_);
    cached_.clear();
  }

  double run(const CpuEntry& entry, std::optional<std::size_t> launch) {
    const Stopwatch clock;
    if (entry.foreign) {
      entry.foreign->call();
    } else {
      launch ? entry.own->run(*launch) : entry.own->run();
    }
    const double seconds = clock.seconds();
    cached_.insert(entry.fields.begin(), entry.fields.end());
    last_run_ = &entry;
    return seconds;
  }

  /// Streaming stores reach memory during the call, and ordinary ones partly after it. Flushing them takes longer than
  /// flushing the same addresses once more, and the difference is what the call still owed.
  double write_back(const CpuEntry& entry) {
    constexpr std::size_t remembered = 3;
    constexpr int calls_per_idle_flush = 4;
    const auto flush = [&] {
      const Stopwatch clock;
      evict_from_caches(entry.written, team_);
      return clock.seconds();
    };
    const double seconds = flush();
    auto& [idle, timed_calls] = idle_flushes_[entry.written_fields];
    if (timed_calls++ % calls_per_idle_flush == 0 || idle.size() < remembered) idle.push_back(flush());
    if (idle.size() > remembered) idle.pop_front();
    std::vector<double> sorted(idle.begin(), idle.end());
    std::sort(sorted.begin(), sorted.end());
    return std::max(seconds - sorted[(sorted.size() - 1) / 2], 0.0);
  }

  CallData& call_;
  const Team& team_;
  CacheState cache_;
  Outputs outputs_;
  Temporaries temporaries_;
  ForeignArrays foreign_arrays_;
  std::deque<CpuEntry> implementations_;
  const CpuEntry* last_run_ = nullptr;
  std::map<Field*, Field> first_values_;
  SpotChecks spots_;
  MemoryRanges spot_lines_;
  /// The fields that may be in a cache.
  std::set<const Field*> cached_;
  /// Implementations that write the same fields share them, so that their noise cancels in a ratio.
  std::map<std::set<const Field*>, IdleFlushes> idle_flushes_;
  double lost_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Bench> make_cpu_bench(CallData& call, const Team& team, CacheState cache, std::uint64_t placement,
                                      Outputs outputs) {
  return std::make_unique<CpuBench>(call, team, cache, placement, outputs);
}

}  // namespace stencilbench::inline measure
