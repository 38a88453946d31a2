// What clusters bring: NVIDIA's compiler module, and file systems without locks.

#include "cli/cli_fixture.hpp"
#include "device/compiler.hpp"
#include "device/host_compiler.hpp"
#include "support/file_lock.hpp"
#include "testing/scoped_variable.hpp"

namespace stencilbench {
namespace {

const std::string common_script = "'" STENCILBENCH_SOURCE_DIR "/scripts/common.sh'";

class CliNvhpc : public Cli {
 protected:
  CliNvhpc() {
    for (const std::string name : {"nvc++", "nvc"}) {
      write("sdk/" + name, "#!/bin/sh\n[ \"$1\" = --version ] || exit 1\nprintf '\\n" + name +
                               " 24.7-0 64-bit target on x86-64 Linux\\nNVIDIA Compilers and Tools\\n'\n");
    }
    write("cray/CC", "#!/bin/sh\necho 'No supported cpu target is set' >&2\nexec \"${0%/*}/../sdk/nvc++\" \"$@\"\n");
    write("cray/cc", "#!/bin/sh\nexec \"${0%/*}/../sdk/nvc\" \"$@\"\n");
    shell("chmod +x sdk/* cray/*");
  }
};

TEST_F(CliNvhpc, TheProgramKeepsItForOpenAccAlone) {
  const ScopedVariable unset("STENCILBENCH_CXX", "");
  const ScopedVariable search("PATH", path("sdk").string() + ":" + environment_variable("PATH"));
  for (const std::string& command :
       std::vector<std::string>{"nvc++", path("sdk/nvc++"), "env nvc++", path("cray/CC")}) {
    const ScopedVariable chosen("CXX", command);
    EXPECT_THAT(find_host_compiler().version, Not(HasSubstr("nvc++"))) << command;
    EXPECT_EQ(join(nvhpc_in_environment(), " "), command);
  }
  const Reply reply = call("validate mine.stencil --fusion on" + small_matrix, "CXX=nvc++");
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.err, HasSubstr("note: CXX is 'nvc++': nvc++ serves only for OpenACC"));
  EXPECT_THAT(refusal("validate mine.stencil" + small_matrix, "CXX=nvc++ PATH=\"$PWD/sdk\""),
              AllOf(HasSubstr("put g++ or clang++ on PATH"), HasSubstr("CXX is 'nvc++'")));
}

TEST_F(CliNvhpc, TheScriptsPassOverIt) {
  write("show.sh", "source " + common_script + "\necho \"${cxx[*]},$CXX,$CC,${STENCILBENCH_ACC_CXX:-}\"\n");
  const auto chosen = [&](const std::string& variables) {
    return shell("STENCILBENCH_ACC_CXX= " + variables + " bash -euo pipefail show.sh");
  };
  const Reply module = chosen("PATH=$PWD/sdk:$PATH CXX=$PWD/sdk/nvc++ CC=nvc");
  EXPECT_EQ(module.out, "g++,g++,gcc,\n");
  EXPECT_THAT(module.err, HasSubstr("nvc++ serves only for OpenACC"));
  EXPECT_EQ(chosen("PATH=$PWD/cray:$PATH CXX='env CC' CC=cc").out, "g++,g++,gcc,env CC\n");
  const Reply usual = chosen("CXX='env g++' CC=");
  EXPECT_EQ(usual.out + usual.err, "env g++,env g++,,\n");
}

TEST_F(CliNvhpc, CMakePassesOverIt) {
  write("show.cmake",
        "include([[" STENCILBENCH_SOURCE_DIR "/cmake/HostCompiler.cmake]])\nmessage(STATUS \"$ENV{CXX},$ENV{CC}.\")\n");
  const auto chosen = [&](const std::string& variables) {
    return shell(variables + " '" STENCILBENCH_CMAKE "' -P show.cmake").out;
  };
  for (const char* variables : {"CXX='env sdk/nvc++' CC=sdk/nvc", "PATH=$PWD/cray:$PATH CXX= CC="})
    EXPECT_THAT(chosen(variables), ContainsRegex("/g\\+\\+,.*/gcc\\.")) << variables;
  EXPECT_EQ(chosen("CXX='env g++' CC=gcc"), "-- env g++,gcc.\n");
}

TEST_F(Cli, DoctorShowsTheCacheAndPython) {
  const Reply reply = call("doctor", "STENCILBENCH_CACHE_LIMIT=900GB STENCILBENCH_PYTHON=/nowhere");
  EXPECT_EQ(reply.status, 0) << reply;
  EXPECT_THAT(reply.out, AllOf(ContainsRegex("ok +cache .* of at most 900.0 GB in "), ContainsRegex("absent +python")));
}

/// Makes every lock fail with the errno in $LOCK_ERROR. With 0, every lock is granted, as if each process had its own
/// node.
constexpr const char* lockless_source = R"(
#include <dlfcn.h>
#include <errno.h>
#include <linux/fcntl.h>
#include <stdarg.h>
extern "C" {
char* getenv(const char*);
int atoi(const char*);
int flock(int, int) {
  errno = atoi(getenv("LOCK_ERROR"));
  return errno == 0 ? 0 : -1;
}
int fcntl(int file, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void* argument = va_arg(rest, void*);
  va_end(rest);
  if (command == F_GETLK) static_cast<struct flock*>(argument)->l_type = F_UNLCK;
  if (command == F_GETLK || command == F_SETLK || command == F_SETLKW) return flock(file, 0);
  return reinterpret_cast<int (*)(int, int, ...)>(dlsym(RTLD_NEXT, "fcntl"))(file, command, argument);
}
int fcntl64(int, int, ...) __attribute__((alias("fcntl")));
}
)";

class CliWithoutLocks : public Cli {
 protected:
  CliWithoutLocks() {
    copy_file(Compiler().build(bundle_of_source("lockless.cpp", lockless_source, {}), "the shim").object,
              path("lockless.so"));
  }

  std::string failing_with(int error) const {
    return fmt::format("LOCK_ERROR={} ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=\"$PWD/lockless.so\"", error);
  }
};

TEST_F(CliWithoutLocks, DatabasesAndNightlyJobsWork) {
  write("s.json", R"({"entries": [{"select": "mine.stencil", "grid": "R2B1", "levels": 64, "threads": 1,
                                   "cache": "warm", "fusion": "on"}]})");
  const std::string night = "nightly s.json --processes 1 --rounds 3";
  const Reply first = call(night, failing_with(ENOSYS));
  ASSERT_EQ(first.status, 0) << first;
  for (const int error : {ENOSYS, ENOLCK, EOPNOTSUPP}) {
    const Reply reply = call(fmt::format("baseline save with{}", error), failing_with(error));
    EXPECT_EQ(reply.status, 0) << reply;
  }
  EXPECT_THAT(fine("baseline list"), HasSubstr(fmt::format("with{}", ENOLCK)));
  EXPECT_THAT(refusal("runs", failing_with(EIO)), AllOf(HasSubstr("cannot lock"), Not(HasSubstr("quota"))));

  FolderLock other(path("results/stencilbench.db.lock.held"));
  ASSERT_EQ(other.try_take(), 0);
  for (const int error : {ENOLCK, 0})
    EXPECT_THAT(refusal(night, failing_with(error)), HasSubstr("another nightly job"));
}

TEST_F(CliWithoutLocks, WritersOnNodesWithLocksOfTheirOwnLoseNothing) {
  for (int i = 0; i < 12; ++i) write(fmt::format("t{}.csv", i), fmt::format("name,ms\na,{}\n", i + 1));
  const Reply reply =
      shell("export " + failing_with(0) +
            "; for file in t*.csv; do '" STENCILBENCH_PROGRAM "' import $file --db all.db & done; wait");
  EXPECT_EQ(reply.err, "");
  for (int id = 1; id <= 12; ++id) EXPECT_THAT(reply.out, HasSubstr(fmt::format("as run {}.", id)));
}

TEST_F(Cli, SlurmJobsReplaceNoFileOfTheUsers) {
  write("bin/sbatch", "#!/bin/sh\necho 7\n");
  write("work/status", "mine");
  const auto submit = [&](const std::string& options) {
    return shell("chmod +x bin/sbatch; PATH=$PWD/bin:$PATH STENCILBENCH_PROGRAM='" STENCILBENCH_PROGRAM
                 "' '" STENCILBENCH_SOURCE_DIR "/scripts/slurm.sh' 2 " +
                 options);
  };
  EXPECT_THAT(submit("--work work").err, HasSubstr("work/status is not from an earlier submission"));
  EXPECT_TRUE(exists(path("work/status")));
  EXPECT_THAT(submit("--work new --db new/shard-1.db").err, HasSubstr("the jobs write for themselves"));
  write("work/shard-1.log", "");
  EXPECT_EQ(submit("--work work").status, 0);
}

TEST_F(CliWithoutLocks, ScriptsStillTakeTurns) {
  SKIP_UNLESS_FULL();
  write("job.sh", "source " + common_script + R"script(
try_lock 'my lock' || { echo "busy${ADVISE:+$lock_advice}" && exit; }
echo taken
eval "${1:-}"
)script");
  const std::string job = "bash -euo pipefail job.sh";
  const std::string turns = fmt::format("{0} '{0}; kill -KILL $$'; {0}", job);
  EXPECT_EQ(shell(turns).out, "taken\nbusy\ntaken\n");
  const std::string without_locks = "export " + failing_with(ENOSYS) + "; ";
  EXPECT_EQ(shell(without_locks + turns).out, "taken\nbusy\ntaken\n");
  EXPECT_EQ(shell("export " + failing_with(0) + "; " + turns).out, "taken\nbusy\ntaken\n");

  // After a power failure, only the same node can know that the holder has ended.
  const std::string left_by =
      "mkdir {0}; cd {0}; echo \"a process on {1}\" > 'my lock.holder'; ADVISE=1 bash ../job.sh";
  EXPECT_EQ(shell(fmt::format(fmt::runtime(left_by), "here", "$(uname -n)")).out, "taken\n");
  EXPECT_EQ(shell(fmt::format(fmt::runtime(left_by), "there", "node7")).out,
            "busy; if a process on node7 has ended, run: rm my\\ lock.holder\n");
  EXPECT_EQ(shell("cd there; touch -d '13 hours ago' 'my lock.holder'; bash ../job.sh").out, "taken\n");
}

}  // namespace
}  // namespace stencilbench
