#include "driver/planning/targets.hpp"

#include <algorithm>

#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace stencilbench::inline driver {
namespace {

class TargetFinder {
 public:
  TargetFinder(const Matrix& matrix, bool for_running, Progress& progress)
      : matrix_(matrix), for_running_(for_running), progress_(progress) {
    for (const std::string& name : matrix[axis::arch]) models_.push_back(&gpu_model_named(name));
  }

  std::vector<Target> run() {
    std::vector<Backend> backends;
    for (const std::string& name : matrix_[axis::backend]) {
      require_choice(axis::backend.noun, name, axis::backend.choices);
      backends.push_back(*find_named<Backend>(name));
    }
    for (const GpuModel* model : models_) {
      if (matrix_[axis::backend].empty()) backends.emplace_back(model->backend());
    }
    if (backends.empty()) backends = {Backend::cpu};
    for (Backend backend : backends) backend == Backend::cpu ? add_cpu() : add_gpus(backend);
    for (const GpuModel* model : models_) {
      if (std::ranges::count(targets_, model, &Target::model) == 0)
        fail("--arch {} needs --backend {} or --backend emulated", model->name, name_of(model->backend()));
    }
    if (std::ranges::count_if(targets_, [](const Target& target) { return target.device.has_value(); }) > 1)
      fail("a run uses one GPU, so give one --backend and one --arch, or add --compile-only");
    const auto has_figures = [](const Target& target) {
      return target.backend == Backend::cuda || target.backend == Backend::hip;
    };
    if (matrix_.compile_only && std::ranges::none_of(targets_, has_figures))
      progress_.note("--compile-only gives registers and occupancy only with --backend cuda or hip");
    return targets_;
  }

 private:
  void add(Target target) {
    const auto same = [&](const Target& other) {
      return other.backend == target.backend && other.model == target.model;
    };
    if (std::ranges::none_of(targets_, same)) targets_.push_back(std::move(target));
  }

  void add_cpu() {
    std::vector<std::string> idle;
    for (const Axis* option : all_axes()) {
      const bool asks =
          option == &axis::chiplets ? chiplet_counts_of(matrix_, 0) != std::vector{1} : !matrix_[*option].empty();
      if (asks && option->gpu_only && option->decides == Axis::Decides::code) idle.push_back(option->option());
    }
    if (!idle.empty()) {
      progress_.note(fmt::format("{} {} not apply to the cpu back end, so each case runs once", join(idle, ", "),
                                 idle.size() == 1 ? "does" : "do"));
    }
    add({});
  }

  std::optional<DeviceInfo> find_device(Backend backend) const {
    if (backend == Backend::emulated) return std::nullopt;
    try {
      return describe_device(backend == Backend::cuda ? GpuVendor::nvidia : GpuVendor::amd, matrix_.device);
    } catch (const UserError& error) {
      if (!for_running_) return std::nullopt;
      fail(
          "--backend {0} needs a GPU: {1}\nWithout one, `run --backend {0} --compile-only` gives registers and "
          "occupancy, and `--backend emulated` checks results and models the caches.",
          name_of(backend), error.what());
    }
  }

  std::vector<const GpuModel*> models_for(Backend backend, const std::optional<DeviceInfo>& device) const {
    std::vector<const GpuModel*> models = models_;
    std::erase_if(models,
                  [&](const GpuModel* model) { return backend != Backend::emulated && backend != model->backend(); });
    if (!models.empty()) return models;
    if (!models_.empty()) fail("--backend {}: no --arch is of its vendor", name_of(backend));
    if (!device) return {&gpu_model_named(backend == Backend::cuda ? "h100" : "mi300a")};
    if (device->model.empty())
      fail("{} is a {}, which is not a known GPU; name a compatible one with --arch", device->name,
           device->architecture);
    return {&gpu_model_named(device->model)};
  }

  void add_gpus(Backend backend) {
    const std::optional<DeviceInfo> device = find_device(backend);
    const bool automatic = contains(matrix_[axis::chiplets], "auto");
    for (const GpuModel* model : models_for(backend, device)) {
      const bool present = device && (device->architecture == model->architecture || device->model.empty());
      if (for_running_ && device && !present) {
        fail("--arch {} is {}, but the device, {}, is {}; add --compile-only to compile for it", model->name,
             model->architecture, device->name, device->architecture);
      }
      const int chiplets = present ? device->chiplets : model->chiplets;
      if (automatic) {
        progress_.note(fmt::format("--chiplets auto is {}, {}", chiplets,
                                   present ? "according to " + device->chiplets_source
                                           : "from the table for " + model->name + ", as no such device is in use"));
      }
      add({backend, model, for_running_ ? device : std::nullopt, chiplet_counts_of(matrix_, chiplets)});
    }
  }

  const Matrix& matrix_;
  bool for_running_;
  Progress& progress_;
  std::vector<const GpuModel*> models_;
  std::vector<Target> targets_;
};

}  // namespace

std::vector<Target> targets_of(const Matrix& matrix, bool for_running, Progress& progress) {
  return TargetFinder(matrix, for_running, progress).run();
}

}  // namespace stencilbench::inline driver
