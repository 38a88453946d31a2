#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "bundle/bundle.hpp"
#include "support/files.hpp"
#include "target/gpu.hpp"

namespace stencilbench::inline device {

inline constexpr double compile_timeout_seconds = 600;
inline constexpr std::size_t largest_compiler_output = 256'000'000;
/// A loop's speed depends on where it starts in a line of the instruction cache, which any edit above it would change.
inline constexpr std::array code_alignment_flags = {"-falign-functions=64", "-falign-loops=64"};

struct Built {
  /// The bytes of the object. Empty if the compiler refused the source.
  std::string object;
  /// The compiler's complaint, or else what resources() needs of its remarks.
  std::string log;
};

/// One way to turn bundles into objects. Several threads may use it at once.
class Toolchain {
 public:
  struct Label {
    /// For people.
    std::string name;
    /// Changes whenever the same bundle might give another object.
    std::string identity;
    std::string extension;
  };

  explicit Toolchain(Label label) : label_(std::move(label)) {}
  virtual ~Toolchain() = default;

  const Label& label() const { return label_; }
  virtual Built build(const Bundle& bundle) const = 0;
  /// Throws a UserError if the source is refused.
  virtual std::string listing(const Bundle& bundle) const = 0;
  virtual std::vector<KernelResources> resources(const Built& /*built*/) const { return {}; }

 private:
  Label label_;
};

/// A compiler that takes GCC's options and makes shared objects.
struct CompilerCommand {
  /// The program, and options that go before the bundle's.
  std::vector<std::string> words;
  /// The first line of its --version.
  std::string version;
  /// Source that is linked into every object, or "".
  std::string companion;

  /// NVIDIA's nvc++, which was once called pgc++. It has options of its own.
  bool is_nvhpc() const { return version.starts_with("nvc++ ") || version.starts_with("pgc++ "); }
};

/// Takes the path of a program, or a command such as "ccache g++". Returns no words if it cannot be run.
std::vector<std::string> command_words(const std::string& value);
/// Asks the compiler for its version. Throws a UserError if it does not answer.
CompilerCommand identify_compiler(std::vector<std::string> words);
std::unique_ptr<Toolchain> command_toolchain(const CompilerCommand& command, const std::string& name);

/// Runs a compiler in the folder, and returns its complaint or "". It must leave the file `output` there.
std::string run_compiler(const std::vector<std::string>& command, const std::string& name, const ScratchFolder& folder,
                         const std::string& output);
/// Keeps the labels, instructions and comments of assembly text.
std::string without_directives(std::string_view assembly);

}  // namespace stencilbench::inline device
