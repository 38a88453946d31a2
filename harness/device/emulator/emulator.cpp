#include "device/emulator/emulator.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <utility>

#include "bundle/launch_plan.hpp"
#include "device/emulator/block_runner.hpp"
#include "device/kernels.hpp"
#include "mesh/half_header.hpp"
#include "support/error.hpp"

namespace stencilbench::inline device {
namespace {

constexpr const char* lane_header =
#include "lane.hpp.inc"
    ;
constexpr const char* emulation_header =
#include "emulation.hpp.inc"
    ;

static_assert(1 << sb_line_bits == GpuModel::l2_line_bytes);

std::string entry_name(const std::string& kernel) { return "sb_lane_of_" + kernel; }

/// Always the last launch that may run, which is the order most likely to show a missing event.
std::vector<std::size_t> least_orderly(const std::vector<ReadyLaunch>& launches) {
  std::vector<std::size_t> order;
  std::vector<bool> done(launches.size());
  while (order.size() < launches.size()) {
    std::set<int> busy_streams;
    std::size_t chosen = 0;
    for (std::size_t i = 0; i < launches.size(); ++i) {
      if (done[i] || !busy_streams.insert(launches[i].stream).second) continue;
      const std::vector<int>& after = launches[i].after;
      if (std::all_of(after.begin(), after.end(), [&](int earlier) { return done[earlier]; })) chosen = i;
    }
    done[order.emplace_back(chosen)] = true;
  }
  return order;
}

std::optional<BlockPlace> place_of_block(const BlockRunner& runner, const ReadyLaunch& launch,
                                         const sb_array* parameters) {
  const sb_lane* lane = runner.first_busy_lane();
  if (lane == nullptr) return std::nullopt;
  const KernelArgument& array = launch.arguments[lane->first_array - parameters];
  const std::int64_t pitch = array.slot_stride > 0 ? array.slot_stride : array.level_stride;
  const std::int64_t offset = lane->first_offset - array.first;
  return BlockPlace{array.declared->shape.elements.value_or(ElementKind::cell), pitch > 0 ? offset % pitch : offset};
}

}  // namespace

Bundle bundle_for_host(const Bundle& emulated) {
  std::string text = fmt::format("#include \"sb_emulation.hpp\"\n#include \"{}\"\n", emulated.source);
  std::set<std::string> kernels;
  for (const Launch& launch : emulated.plan) {
    if (!kernels.insert(launch.kernel).second) continue;
    text += fmt::format(
        "extern \"C\" void {}(sb_lane* lane, const sb_array* parameters) {{ sb::invoke<{}>({}, lane, parameters); }}\n",
        entry_name(launch.kernel), launch.gpu->arguments.size(), launch.kernel);
  }
  Bundle host{.files = emulated.files, .source = "sb_lanes.cpp", .flags = emulated.flags};
  host.files.insert({{host.source, text},
                     {"sb_emulation.hpp", emulation_header},
                     {"lane.hpp", lane_header},
                     {"half.hpp", half_header()}});
  host.flags.insert(host.flags.end(), {"-O1", "-ffp-contract=off", "-fno-math-errno", "-fvisibility-inlines-hidden"});
  return host;
}

class Emulator::Memory : public DeviceMemory {
 public:
  Memory(Emulator& owner, std::size_t bytes)
      : owner_(owner), address_(owner.next_address_), bytes_(new std::byte[bytes]) {
    owner.allocations_[address_] = {bytes_.get(), bytes};
    owner.next_address_ += (bytes + 256) / 256 * 256;
  }
  ~Memory() override { owner_.allocations_.erase(address_); }
  DeviceAddress address() const override { return address_; }

 private:
  Emulator& owner_;
  DeviceAddress address_;
  std::unique_ptr<std::byte[]> bytes_;
};

class Emulator::Program : public GpuProgram {
 public:
  Program(Emulator& owner, const Executable& executable, std::vector<ReadyLaunch> launches)
      : owner_(owner),
        object_(executable.object),
        warp_width_(gpu_model_named(executable.bundle.arch).warp_width),
        plan_(executable.bundle.plan),
        launches_(std::move(launches)) {}

  void run() override {
    written_.clear();
    ++runs_;
    for (const std::size_t launch : least_orderly(launches_)) launch_one(launch);
  }

  void run(std::size_t launch) override {
    written_.clear();
    launch_one(launch);
  }

  double time(const std::function<void()>& /*prepare*/, bool /*cold*/) override {
    throw InternalError("an emulated run was asked for a time");
  }

 private:
  sb_array parameter_for(KernelArgument& argument, int call) {
    const Argument& declared = *argument.declared;
    if (declared.role == Role::scalar) return {&argument.bits};
    const std::int64_t size = size_of(declared.type);
    const std::int64_t values = argument.end - argument.first;
    std::byte* start = owner_.on_host(argument.bits + argument.first * size, values * size);
    std::vector<std::uint8_t>& written = written_[declared.name];
    // An input counts as written. A temporary's memory may serve another step in a later launch, and a later
    // call may write an output again.
    const bool is_input = !declared.is_output() && declared.role != Role::temporary;
    const bool is_overwritten = std::exchange(last_call_[declared.name], call) != call && !is_input;
    if (written.empty() || declared.role == Role::temporary || is_overwritten) written.assign(values, is_input ? 1 : 0);
    return {start - argument.first * size,      argument.first, argument.end,
            written.data() - argument.first,    argument.bits,  declared.name.c_str(),
            declared.shape.elements.has_value()};
  }

  void launch_one(std::size_t index) {
    ReadyLaunch& launch = launches_.at(index);
    if (launch.blocks() == 0) return;
    std::vector<sb_array> parameters;
    parameters.reserve(launch.arguments.size());
    for (KernelArgument& argument : launch.arguments) parameters.push_back(parameter_for(argument, launch.call));
    const auto dim3 = [](const auto& sizes) {
      return sb_dim3{static_cast<unsigned>(sizes[0]), static_cast<unsigned>(sizes[1]), static_cast<unsigned>(sizes[2])};
    };
    CacheModel* cache = owner_.cache_;
    BlockRunner runner({reinterpret_cast<sb_lane_entry>(load_symbol(object_, entry_name(launch.kernel))),
                        parameters.data(), dim3(launch.block), dim3(launch.grid), warp_width_, cache != nullptr,
                        runs_ % 2 == 0});
    std::vector<std::int64_t> order(launch.blocks());
    std::iota(order.begin(), order.end(), 0);
    if (cache == nullptr) std::shuffle(order.begin(), order.end(), random_);
    const auto [across, down, deep] = launch.grid;
    try {
      for (const std::int64_t block : order) {
        runner.run(dim3(std::array{block % across, block / across % down, block / across / down}));
        if (cache != nullptr) cache->add_block(runner.traces(), place_of_block(runner, launch, parameters.data()));
      }
    } catch (const UserError& error) {
      fail("in {}, {}", launch.kernel, error.what());
    }
    if (cache != nullptr) cache->end_launch(recorded_count(plan_.at(index), "chiplets").value_or(1));
  }

  Emulator& owner_;
  std::filesystem::path object_;
  int warp_width_;
  std::vector<Launch> plan_;
  std::vector<ReadyLaunch> launches_;
  std::map<std::string, std::vector<std::uint8_t>> written_;
  std::map<std::string, int> last_call_;
  std::mt19937_64 random_;
  int runs_ = 0;
};

std::byte* Emulator::on_host(DeviceAddress address, std::size_t bytes) const {
  auto found = allocations_.upper_bound(address);
  ensure(found != allocations_.begin(), "an address lies before all of the emulator's memory");
  const auto& [start, memory] = *--found;
  ensure(address - start + bytes <= memory.size(), "a range runs past an allocation of the emulator");
  return memory.data() + (address - start);
}

std::unique_ptr<DeviceMemory> Emulator::allocate(std::size_t bytes) { return std::make_unique<Memory>(*this, bytes); }

void Emulator::upload(DeviceAddress to, std::span<const std::byte> from) {
  std::memcpy(on_host(to, from.size()), from.data(), from.size());
}

void Emulator::download(std::span<std::byte> to, DeviceAddress from) {
  std::memcpy(to.data(), on_host(from, to.size()), to.size());
}

void Emulator::copy(DeviceAddress to, DeviceAddress from, std::size_t bytes) {
  std::memcpy(on_host(to, bytes), on_host(from, bytes), bytes);
}

std::span<std::byte> Emulator::staging(std::size_t bytes) {
  if (bytes > staging_.size()) staging_ = std::vector<std::byte>(bytes);
  return {staging_.data(), bytes};
}

void Emulator::fill(DeviceAddress array, const sb::ArrayRows& rows, const sb::Filling& filling) {
  auto* words = reinterpret_cast<sb::Word*>(on_host(array, rows.words * sizeof(sb::Word)));
  for (sb::Word at = 0; at < rows.words; ++at) sb::fill_word(words, at, rows, filling);
}

sb::Fingerprint Emulator::examine(DeviceAddress array, const sb::ArrayRows& rows) {
  const auto* words = reinterpret_cast<const sb::Word*>(on_host(array, rows.words * sizeof(sb::Word)));
  sb::Fingerprint print{};
  for (sb::Word at = 0; at < rows.words; ++at) sb::add_word(print, words[at], at, rows);
  return print;
}

void Emulator::copy_pieces(std::span<const sb::Piece> pieces) {
  for (const sb::Piece& piece : pieces) copy(piece.to, piece.from, piece.bytes);
}

std::unique_ptr<GpuProgram> Emulator::load_routine(std::function<void()> /*routine*/, const std::string& /*arch*/,
                                                   const std::filesystem::path& /*openacc_library*/) {
  fail("the emulator runs only kernels in source form, and no library");
}

std::unique_ptr<GpuProgram> Emulator::load(const Executable& executable, std::vector<ReadyLaunch> launches) {
  return std::make_unique<Program>(*this, executable, std::move(launches));
}

}  // namespace stencilbench::inline device
