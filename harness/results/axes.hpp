#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "results/records.hpp"

// The axes of the matrix, each declared once. From a declaration follow the option and its help, the key in a suite,
// the part of a case's name, the name that --set may not take, the exported field, and what `bisect` passes on.

namespace stencilbench::inline results {

/// The parts of a case's name that follow the fusion, as in CaseConfig::axes.
using Axes = std::map<std::string, std::string>;

struct AxisFacts {
  /// How the option takes its values.
  enum class Form : std::uint8_t { list, words, repeated, flag, no_option };
  enum class Decides : std::uint8_t {
    /// Where the stencil was written. Its selector says so.
    source,
    /// What is computed, and where. Implementations that agree in these are timed together.
    call,
    /// How the optimizer arranges it.
    code,
    /// Only the conditions of a timing, so `explain` lacks the option.
    timing,
    /// Code that no optimizer here made.
    other_code,
  };
  /// Which values are paths, and so are relative to a suite file.
  enum class Paths : std::uint8_t { none, some, all };

  /// The option is spelled with dashes for its underscores.
  const char* name = "";
  const char* help = "";
  /// The value that a case's name leaves out, unless the machine decides that.
  const char* usual = "";
  Decides decides = Decides::code;
  bool gpu_only = false;
  Form form = Form::list;
  const char* placeholder = "LIST";
  Paths paths = Paths::none;
  /// A case's name shows it as NAME=VALUE.
  bool keyed = true;
  /// Each exported row has a field for it.
  bool exported = false;
  /// The first axes have members of their own in a record. Later ones need none.
  std::string (*text_of)(const CaseConfig&) = nullptr;
  int CaseConfig::*count_member = nullptr;
};

/// Constructing one adds it to all_axes().
class Axis : public AxisFacts {
 public:
  explicit Axis(const AxisFacts& facts);
  Axis(const Axis&) = delete;
  Axis& operator=(const Axis&) = delete;
  virtual ~Axis() = default;

  /// Such as "--levels-per-thread".
  std::string option() const;
  std::string value_in(const CaseConfig& config) const;
  /// False if NAME=`value` in a case's name can only be a stencil's own scalar of the same name.
  virtual bool takes(const std::string& /*value*/) const { return true; }
  /// Adds the value to a case's name, unless it is the usual one.
  void record(Axes& axes, const std::string& value) const { record(axes, value, usual); }
  void record(Axes& axes, const std::string& value, const std::string& usual_here) const;
};

/// Takes whole numbers.
class CountAxis : public Axis {
 public:
  using Axis::Axis;
};

class ChoiceAxis : public Axis {
 public:
  ChoiceAxis(const AxisFacts& facts, const char* what, std::vector<std::string> values)
      : Axis(facts), noun(what), choices(std::move(values)) {}

  bool takes(const std::string& value) const override;

  /// What a message calls one of its values.
  const char* noun;
  std::vector<std::string> choices;
};

/// Is given or not, and so is never swept.
class FlagAxis : public Axis {
 public:
  explicit FlagAxis(const AxisFacts& facts) : Axis(facts) { form = Form::flag; }
};

/// In the order of their declaration, which is that of the help.
const std::vector<const Axis*>& all_axes();
/// The axis that NAME=VALUE stands for in a case's name. Null if NAME is a stencil's own, given with --set.
const Axis* keyed_axis(std::string_view name);

namespace axis {

using Decides = AxisFacts::Decides;
using Form = AxisFacts::Form;
using Paths = AxisFacts::Paths;

inline const Axis grid({.name = "grid",
                        .help = "RnBk, lam:CELLS, torus:NXxNY or an ICON grid file (default: R2B4; on a GPU R2B6)",
                        .decides = Decides::call,
                        .paths = Paths::some,
                        .keyed = false,
                        .exported = true,
                        .text_of = [](const CaseConfig& config) { return config.grid; }});
inline const CountAxis levels({.name = "levels",
                               .help = "Vertical levels (default: 80)",
                               .usual = "80",
                               .decides = Decides::call,
                               .keyed = false,
                               .exported = true,
                               .count_member = &CaseConfig::levels});
inline const Axis case_file({.name = "case",
                             .help = "NetCDF case files, in place of a grid and generated inputs",
                             .decides = Decides::call,
                             .form = Form::words,
                             .placeholder = "FILE",
                             .paths = Paths::all,
                             .keyed = false});
inline const Axis recording({.name = "recording",
                             .help = "The calls that `record` has kept, in place of stencils, a grid and inputs",
                             .decides = Decides::call,
                             .form = Form::repeated,
                             .placeholder = "DIR",
                             .paths = Paths::all,
                             .keyed = false});
inline const ChoiceAxis fusion({.name = "fusion",
                                .help = "off, on or greedy (default: off,on to run or validate, else on)",
                                .exported = true,
                                .text_of = [](const CaseConfig& config) { return config.fusion_name(); }},
                               "fusion mode", {"off", "on", "greedy"});
inline const ChoiceAxis backend({.name = "backend",
                                 .help = "cpu (the default), cuda, hip or emulated",
                                 .usual = "cpu",
                                 .decides = Decides::call,
                                 .keyed = false,
                                 .exported = true,
                                 .text_of = [](const CaseConfig& config) { return config.backend; }},
                                "back end", {"cpu", "cuda", "hip", "emulated"});
inline const ChoiceAxis precision({.name = "precision",
                                   .help = "double (the default), mixed or single",
                                   .usual = "double",
                                   .decides = Decides::call,
                                   .exported = true},
                                  "precision", {"double", "mixed", "single"});
inline const Axis simd({.name = "simd", .help = "avx512, avx2, sse2, neon or generic (default: this CPU's widest)"});
/// Each value is NAME=V1,V2, and makes an axis of one of the stencil's own names.
inline const Axis set({.name = "set",
                       .help = "Sweeps a scalar, bound, switch or input property; `list --details` shows them",
                       .decides = Decides::call,
                       .form = Form::repeated,
                       .placeholder = "NAME=LIST",
                       .keyed = false});
inline const Axis without({.name = "without", .help = "Leaves out a pass; A+B leaves out both, and none nothing"});
inline const FlagAxis specialize({.name = "specialize", .help = "Compiles sizes, strides and bounds in as constants"});

inline const Axis arch({.name = "arch",
                        .help = "Models or architectures, such as h100, mi300a, sm_80 or gfx1100",
                        .decides = Decides::call,
                        .gpu_only = true});
inline const Axis model_grid({.name = "model_grid",
                              .help = "With --backend emulated: models the traffic ratio of this larger grid",
                              .decides = Decides::call,
                              .gpu_only = true,
                              .paths = Paths::some});
inline const CountAxis chiplets({.name = "chiplets",
                                 .help = "Gives each of this many chiplets one range; or auto (default: 1)",
                                 .usual = "1",
                                 .gpu_only = true,
                                 .exported = true,
                                 .count_member = &CaseConfig::chiplets});
inline const Axis block({.name = "block",
                         .help = "Threads of a block, as ELEMENTSxLEVELS (default: the model's)",
                         .gpu_only = true});
inline const CountAxis levels_per_thread({.name = "levels_per_thread",
                                          .help = "(default: the model's, where registers allow)",
                                          .gpu_only = true});
inline const ChoiceAxis block_order({.name = "block_order",
                                     .help = "What blocks pass through first: elements or levels (default: by kernel)",
                                     .gpu_only = true},
                                    "order of blocks", {"elements", "levels"});
inline const ChoiceAxis schedule(
    {.name = "schedule", .help = "tiled (the default), or persistent", .usual = "tiled", .gpu_only = true}, "schedule",
    {"tiled", "persistent"});
inline const CountAxis streams({.name = "streams",
                                .help = "Runs independent kernels on this many streams (default: 1)",
                                .usual = "1",
                                .gpu_only = true});

inline const CountAxis threads({.name = "threads",
                                .help = "Pinned OpenMP threads (default: one for each core)",
                                .decides = Decides::timing,
                                .exported = true,
                                .count_member = &CaseConfig::threads});
inline const ChoiceAxis cache({.name = "cache",
                               .help = "cold (the default) or warm",
                               .usual = "cold",
                               .decides = Decides::timing,
                               .exported = true,
                               .text_of = [](const CaseConfig& config) { return name_of(config.cache); }},
                              "cache state", {"cold", "warm"});

inline const Axis bundle({.name = "bundle",
                          .help = "Adds a bundle from `explain --emit`, which may have been edited",
                          .decides = Decides::other_code,
                          .form = Form::repeated,
                          .placeholder = "DIR",
                          .paths = Paths::all});
inline const Axis foreign(
    {.name = "foreign",
     .help = "Adds someone else's code: a DaCe build folder, a .gt4py_cache, or a folder with a manifest",
     .decides = Decides::other_code,
     .form = Form::repeated,
     .placeholder = "[NAME=]DIR",
     .paths = Paths::all});

/// Tells a GT4Py program's cases from those of a stencil of the same name.
inline const Axis language(
    {.name = "language", .usual = "stencil", .decides = Decides::source, .form = Form::no_option});
/// Tells two GT4Py programs of one name apart.
inline const Axis python_module({.name = "module", .decides = Decides::source, .form = Form::no_option});

}  // namespace axis

inline constexpr const char* gt4py_language = "gt4py";
/// Starts each pattern of a run's selection that stands for GT4Py programs.
inline constexpr const char* gt4py_pattern_prefix = "gt4py:";

}  // namespace stencilbench::inline results
