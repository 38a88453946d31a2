// Takes the place of NVRTC and hipRTC: builds kernel text with the host's compiler, for the stand-in drivers to run.
// Its figures are made up.

#include <algorithm>
#include <fstream>
#include <sstream>
#include <vector>

#include "settings.hpp"

namespace stand_in {
namespace {

constexpr int invalid_input = 3;
constexpr int invalid_option = 5;
constexpr int compilation_failed = 6;

struct Program {
  std::string name;
  std::string log;
  std::string object;
};

struct KernelHead {
  std::string name;
  std::string bounds;
};

std::string text_of(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::string shell_word(const std::string& text) {
  std::string word = " '";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

/// Reads "__global__ void __launch_bounds__(BOUNDS) NAME(" in preprocessed text.
std::vector<KernelHead> kernel_heads(const std::string& text) {
  std::vector<KernelHead> heads;
  for (std::size_t at = text.find("__global__"); at != std::string::npos; at = text.find("__global__", at)) {
    KernelHead& head = heads.emplace_back();
    while (head.name.empty()) {
      const std::size_t open = text.find('(', at);
      const std::size_t end = text.find_last_not_of(" \n", open - 1) + 1;
      const std::size_t start = text.find_last_of(" \n)", end - 1) + 1;
      at = open + 1;
      for (int depth = 1; depth > 0; ++at) depth += text.at(at) == '(' ? 1 : text[at] == ')' ? -1 : 0;
      const std::string word = text.substr(start, end - start);
      if (word == "__launch_bounds__") {
        head.bounds = "," + text.substr(open + 1, at - open - 2);
      } else {
        head.name = word;
      }
    }
  }
  return heads;
}

/// Assembly for the note in which an AMD code object describes its kernels, in MessagePack.
std::string metadata_note(const std::vector<KernelHead>& heads) {
  const auto counted = [](char type, std::size_t count) {
    return std::string{type, static_cast<char>(count / 256), static_cast<char>(count % 256)};
  };
  const auto text = [&](const std::string& letters) { return counted('\xDA', letters.size()) + letters; };
  std::string packed = "\x81" + text("amdhsa.kernels") + counted('\xDC', heads.size());
  for (const KernelHead& head : heads) {
    packed += "\x84" + text(".name") + text(head.name) + text(".vgpr_count") + counted('\xCD', 32);
    packed += text(".sgpr_count") + counted('\xCD', 16) + text(".group_segment_fixed_size") + counted('\xCD', 0);
  }
  std::string note = R"(asm(R"note(.pushsection .note.amdgpu,"",@note; .balign 4; .long 7, )";
  note += std::to_string(packed.size()) + R"(, 32; .asciz "AMDGPU"; .balign 4)";
  for (const unsigned char byte : packed) note += "; .byte " + std::to_string(byte);
  return note + "; .balign 4; .popsection)note\");\n";
}

// The caller's folder is private, so the files can stay there.
int create(Program** program, const char* source, const char* name, int count, const char* const* texts,
           const char* const* names) {
  if (program == nullptr || source == nullptr || name == nullptr) return invalid_input;
  std::ofstream(name) << source;
  for (int header = 0; header < count; ++header) std::ofstream(names[header]) << texts[header];
  *program = new Program{name};
  return 0;
}

int compile(Program& program, const std::vector<std::string>& options, const std::string& architecture_option) {
  if (setting("COMPILER") == "crashes") std::abort();
  std::string architecture;
  std::string command = shell_word(STAND_IN_CXX) + " -std=c++17 -x c++ -I.";
  bool reports_figures = false;
  for (const std::string& option : options) {
    if (option.starts_with(architecture_option)) architecture = option.substr(architecture_option.size());
    if (option.starts_with("-D") || option.starts_with("-std=")) command += shell_word(option);
    reports_figures |= option == "--ptxas-options=-v" && setting("COMPILER") != "is silent";
  }
  if (architecture.empty()) return invalid_option;
  const auto succeeds = [&](const std::string& rest) {
    const int status = std::system((command + rest + " 2> stand_in.log").c_str());
    program.log = text_of("stand_in.log");
    return status == 0;
  };

  if (!succeeds(" -E -P -o stand_in.i" + shell_word(program.name))) return compilation_failed;
  const std::vector<KernelHead> heads = kernel_heads(text_of("stand_in.i"));
  std::ofstream unit("stand_in.cpp");
  unit << "#include \"" STAND_IN_FOLDER "/kernel_shim.hpp\"\n#include \"" << program.name << "\"\n"
       << metadata_note(heads) << R"(extern "C" const char stand_in_architecture[] = ")" << architecture << "\";\n"
       << "extern \"C\" const stand_in::Kernel stand_in_kernels[] = {\n";
  for (const KernelHead& head : heads)
    unit << "stand_in::Entry<" << head.name << ">::describe(\"" << head.name << '"' << head.bounds << "),\n";
  unit << "{}};" << std::endl;
  if (!succeeds(" -O1 -w -fPIC -shared -fno-semantic-interposition stand_in.cpp -o stand_in.so"))
    return compilation_failed;

  program.object = text_of("stand_in.so");
  for (const KernelHead& head : reports_figures ? heads : std::vector<KernelHead>()) {
    program.log += "ptxas info    : Compiling entry function '" + head.name + "' for '" + architecture + "'\n";
    program.log += "ptxas info    : Used 32 registers\n";
  }
  return 0;
}

int give_size(std::size_t* bytes, std::size_t size) {
  *bytes = size;
  return 0;
}

int give_bytes(char* to, const std::string& bytes, std::size_t extra) {
  std::copy_n(bytes.c_str(), bytes.size() + extra, to);
  return 0;
}

const std::string no_ptx = "// The stand-in compiler makes no PTX.\n";

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define STAND_IN_GETTER(name, bytes, extra)                                                    \
  STAND_IN_EXPORT int name##Size([[maybe_unused]] const Program* program, std::size_t* size) { \
    return give_size(size, (bytes).size() + extra);                                            \
  }                                                                                            \
  STAND_IN_EXPORT int name([[maybe_unused]] const Program* program, char* to) { return give_bytes(to, bytes, extra); }

#define STAND_IN_COMPILER(prefix, architecture_option)                                                          \
  STAND_IN_EXPORT int prefix##Version(int* major, int* minor) { return *major = *minor = 0; }                   \
  STAND_IN_EXPORT const char* prefix##GetErrorString(int) { return "the stand-in compiler refuses"; }           \
  STAND_IN_EXPORT int prefix##CreateProgram(Program** program, const char* source, const char* name, int count, \
                                            const char* const* texts, const char* const* names) {               \
    return create(program, source, name, count, texts, names);                                                  \
  }                                                                                                             \
  STAND_IN_EXPORT int prefix##CompileProgram(Program* program, int count, const char* const* options) {         \
    return compile(*program, {options, options + count}, architecture_option);                                  \
  }                                                                                                             \
  STAND_IN_EXPORT int prefix##DestroyProgram(Program** program) {                                               \
    delete *program;                                                                                            \
    return 0;                                                                                                   \
  }                                                                                                             \
  STAND_IN_GETTER(prefix##GetProgramLog, program->log, 1)
// NOLINTEND(bugprone-macro-parentheses)

STAND_IN_COMPILER(nvrtc, "--gpu-architecture=")
STAND_IN_GETTER(nvrtcGetCUBIN, program->object, 0)
STAND_IN_GETTER(nvrtcGetPTX, no_ptx, 1)
STAND_IN_COMPILER(hiprtc, "--offload-arch=")
STAND_IN_GETTER(hiprtcGetCode, program->object, 0)

}  // namespace stand_in
