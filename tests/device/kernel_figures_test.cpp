#include "device/vendor/kernel_figures.hpp"

#include <elf.h>

#include <nlohmann/json.hpp>

#include "testing/testing.hpp"

namespace stencilbench {
namespace {

TEST(PtxasLog, GivesEachKernelItsOwnFigures) {
  const char* log = R"(sample.cu(3): warning: unused: "x: Used 7 registers"
ptxas info    : 0 bytes gmem
ptxas info    : Compiling entry function 'wide' for 'sm_90'
ptxas info    : Function properties for wide
ptxas         .     1000 bytes stack frame, 1116 bytes spill stores, 1124 bytes spill loads
ptxas info    : Used 32 registers, used 1 barriers, 1000 bytes cumulative stack size, 512 bytes smem
ptxas info    : Function properties for __internal_trig_reduction_slowpathd
ptxas         .     0 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads
ptxas info    : Compiling entry function 'narrow' for 'sm_80'
ptxas info    : Function properties for narrow
    40 bytes stack frame, 4 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 255 registers, 372 bytes cmem[0]
)";
  EXPECT_THAT(figures_in_ptxas_log(log),
              ElementsAre(KernelResources{"narrow", 255, 0, 4, 0}, KernelResources{"wide", 32, 0, 1116, 512}));
  EXPECT_THAT(figures_in_ptxas_log(""), ElementsAre());
  EXPECT_THAT(user_error_of([] { figures_in_ptxas_log("ptxas info : Compiling entry function 'cut' for 'sm_90'"); }),
              HasSubstr("no register count for cut"));
}

template <class Record>
std::string bytes_of(const Record& record) {
  return {reinterpret_cast<const char*>(&record), sizeof record};
}

std::string elf_note(std::string owner, Elf64_Word type, std::string content) {
  const Elf64_Nhdr header{static_cast<Elf64_Word>(owner.size() + 1), static_cast<Elf64_Word>(content.size()), type};
  owner.resize((owner.size() + 4) / 4 * 4);
  content.resize((content.size() + 3) / 4 * 4);
  return bytes_of(header) + owner + content;
}

std::string code_object(const char* metadata) {
  std::string packed;
  nlohmann::json::to_msgpack(nlohmann::json::parse(metadata), packed);
  const std::string notes = elf_note("GNU", 32, "other") + elf_note("AMDGPU", 1, "x") + elf_note("AMDGPU", 32, packed);
  const Elf64_Ehdr header{.e_ident = {0x7F, 'E', 'L', 'F'}, .e_shoff = sizeof header + notes.size(), .e_shnum = 2};
  const Elf64_Shdr section{.sh_type = SHT_NOTE, .sh_offset = sizeof header, .sh_size = notes.size()};
  return bytes_of(header) + notes + bytes_of(Elf64_Shdr{}) + bytes_of(section);
}

constexpr const char* two_kernels = R"({"amdhsa.kernels": [
  {".name": "b", ".vgpr_count": 300, ".sgpr_count": 102, ".vgpr_spill_count": 70, ".sgpr_spill_count": 9,
   ".group_segment_fixed_size": 65536},
  {".name": "a", ".vgpr_count": 4, ".sgpr_count": 12, ".group_segment_fixed_size": 0}]})";

TEST(CodeObject, GivesTheFiguresOfItsNote) {
  EXPECT_THAT(figures_in_code_object(code_object(two_kernels)),
              ElementsAre(KernelResources{"a", 4, 12, 0, 0}, KernelResources{"b", 300, 102, 280, 65536}));
}

TEST(CodeObject, RefusesOtherBytes) {
  const auto complaint = [](const std::string& bytes) { return user_error_of([&] { figures_in_code_object(bytes); }); };
  EXPECT_THAT(complaint("text"), HasSubstr("not an ELF file"));
  EXPECT_THAT(complaint(code_object(R"({"amdhsa.kernels": [{".name": "a"}]})")), HasSubstr(".vgpr_count"));
  const std::string whole = code_object(two_kernels);
  for (std::size_t size = 4; size < whole.size(); ++size) {
    EXPECT_THAT(complaint(whole.substr(0, size)), HasSubstr("cut short"));
    EXPECT_NO_THROW(complaint(std::string(whole).replace(size, 1, "\xFF")));
  }
}

}  // namespace
}  // namespace stencilbench
