// The readers of tools' output, on what real tools wrote.
#include "analyze/causes.hpp"
#include "analyze/diffs.hpp"
#include "explain/blame.hpp"
#include "explain/profile.hpp"
#include "inspect/includes.hpp"
#include "inspect/kernel_name.hpp"
#include "inspect/module.hpp"
#include "inspect/occupancy.hpp"
#include "inspect/ptx_features.hpp"
#include "inspect/ptx_symbols.hpp"
#include "measure/protocol.hpp"
#include "measure/slices.hpp"
#include "support.hpp"
#include "toolchain/describe.hpp"
#include "toolchain/invoke.hpp"

namespace cubench {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Pair;

TEST(PtxasLog, EachVersionGivesTheKernelsOwnFigures) {
  for (const char* version : {"12.4", "12.9", "13.2"}) {
    std::vector<PtxasFigures> kernels = parse_ptxas_log(fixture(formatted("tools/ptxas-{}.log", version)));
    EXPECT_EQ(std::erase_if(kernels, std::not_fn(&PtxasFigures::is_kernel)), 1U);
    ASSERT_EQ(kernels.size(), 2U);
    EXPECT_EQ(std::tuple(kernels[0].name, kernels[0].arch, kernels[0].shared, kernels[0].stack),
              std::tuple("shares", "sm_90", 512, 0));
    EXPECT_EQ(std::tuple(kernels[1].name, kernels[1].shared, kernels[1].stack), std::tuple("calls", 0, 96));
    EXPECT_GT(kernels[1].registers, kernels[0].registers);
  }
}

TEST(Ptx, FeaturesShowPrecisionWidthsAndCalls) {
  const std::string nvcc = fixture("tools/nvcc-13.0.ptx");
  const std::string clang = fixture("tools/clang-22.ptx");
  EXPECT_THAT(ptx_features(ptx_kernels(nvcc)["shares"]), Contains(Pair("sqrt.exact", 1)));
  EXPECT_THAT(ptx_features(ptx_kernels(nvcc)["shares"]), Contains(Pair("ld.global.128", 1)));
  EXPECT_THAT(ptx_features(ptx_kernels(clang)["shares"]), Contains(Pair("sqrt.approximate", 1)));
  EXPECT_THAT(ptx_features(ptx_kernels(clang)["calls"]), Contains(Pair("call", 1)));
  EXPECT_EQ(ptx_block_size(ptx_kernels(nvcc)["shares"]), 128);
  EXPECT_EQ(ptx_block_size(ptx_kernels(clang)["calls"]), 0);
}

TEST(Ptx, CallsNameTheModulesFunctions) {
  for (const char* file : {"tools/nvcc-13.0.ptx", "tools/clang-22.ptx"}) {
    const std::string ptx = fixture(file);
    EXPECT_THAT(ptx_references(ptx_kernels(ptx)["calls"], {}).calls,
                ElementsAre(ptx_functions(ptx).begin()->first));
  }
  EXPECT_THAT(ptx_references("{ call (retval0), %rd4, (param0), prototype_0; }", {}).calls,
              ElementsAre(kIndirectCall));
}

TEST(Ptx, VariablesAreKnownByTheirDeclarations) {
  const std::string ptx =
      ".visible .const .align 4 .b8 x[4] = {1};\n.global .u64 p = generic(x);\n.extern .global .u32 add;\n";
  const PtxVariables variables = ptx_variables(ptx);
  EXPECT_THAT(variables_named_in(variables.at("p"), variables), ElementsAre("x"));
  EXPECT_THAT(
      variables_named_in("mov.u32 %r1, %tid.x;\nadd.s32 %r1, %r1, 1;\nld.global.u64 %rd1, [p+8];", variables),
      ElementsAre("p"));
}

TEST(Ptx, LaunchBoundsAreSpelledAlike) {
  EXPECT_EQ(ptx_launch_directives("k()\n.maxntid 128, 1, 1\n{"),
            ptx_launch_directives("k()\n.maxntid 128\n{"));
  EXPECT_NE(ptx_launch_directives("k()\n.reqnctapercluster 2, 1, 1\n{"),
            ptx_launch_directives("k()\n.reqnctapercluster 1, 2, 1\n{"));
}

TEST(Includes, AreFoundAsTheyAreWritten) {
  Strings names;
  for (const Include& include : includes_in(" #  include<a/b.h>\r\n// include \"no\"\n#if __has_include ( "
                                            "\"c.h\")\n#include MACRO\n#include \"d e.h\" // x"))
    names.push_back((include.is_tested ? "?" : "") + include.name);
  EXPECT_THAT(names, ElementsAre("a/b.h", "?c.h", "d e.h"));
}

TEST(Ptx, SpellingAndRegistersAreNoDifference) {
  EXPECT_EQ(
      unified_diff(
          normal_ptx("k {\n\tld.global.f32 \t%f1, [%rd3]; // x\n@%p1 bra $L__BB0_2;\n}", {}),
          normal_ptx("k {\n.reg .b32 %r<9>;\n ld.global.b32 %r7, [%rd12];\n@%p3 bra $L__BB4_1;\n}", {}), 10),
      "");
  EXPECT_EQ(unified_diff({{"a", ""}, {"b", ""}, {"c", ""}}, {{"a", ""}, {"x", ""}, {"c", ""}}, 10),
            "@@ -1 +1 @@\n a\n-b\n+x\n c\n");
}

TEST(Sass, GivesWidthsAndIgnoresRegisterNumbers) {
  Kernel kernel;
  summarize_sass(sass_listing(sass_functions(fixture("tools/nvdisasm-13.2.sass")).at("shares")), kernel);
  EXPECT_THAT(access_widths(kernel, Access::global_load, true), ElementsAre(Pair(128, 1)));
  EXPECT_THAT(access_widths(kernel, Access::global_store, true), ElementsAre(Pair(32, 1)));
  EXPECT_EQ(normal_sass("@!P1 FFMA R12, R3.reuse, UR4, 0.5"), normal_sass("@!P0 FFMA R2, R7, UR6, 0.5"));
  EXPECT_NE(normal_sass("FFMA R2, R7, UR6, 0.5"), normal_sass("FFMA R2, R7, UR6, 0.25"));
}

TEST(KernelNames, LoseWhatOneCompilerAdds) {
  EXPECT_EQ(readable_name("_ZL1kPf"), "k(float*)");
  EXPECT_EQ(readable_name("__nv_static_22__338892fe_4_a_cu__Z1fv__Z1kPf"), "k(float*)");
  EXPECT_EQ(readable_name("_ZN36_GLOBAL__N__f8b2c1d0_4_a_cu_123456781kEv"),
            readable_name("_ZN12_GLOBAL__N_11kEv"));
  EXPECT_EQ(readable_name("_ZN3cub17CUB_200802_SM_9004initEi"), "cub::init(int)");
  EXPECT_EQ(base_name("_ZN3cub16_V_300200_SM_9006detail4scan4ScanIiEEvT_"), "Scan");
  EXPECT_TRUE(is_harness_kernel("_ZN7cubench9reference3sumEv"));
  EXPECT_FALSE(is_harness_kernel("_Z7cubenchv"));
}

TEST(Occupancy, FollowsRegistersSharedMemoryAndBounds) {
  const auto of = [](const char* arch, int registers, int shared, int threads) {
    Kernel kernel;
    std::tie(kernel.arch, kernel.registers, kernel.shared, kernel.block_size) =
        std::tuple(arch, registers, shared, threads);
    return occupancy(kernel).value_or(-1);
  };
  EXPECT_EQ(of("sm_90", 32, 0, 0), 1);
  EXPECT_EQ(of("sm_90", 33, 0, 0), 0.75);
  EXPECT_EQ(of("sm_90a", 128, 0, 0), 0.25);
  EXPECT_EQ(of("sm_90", 16, 48 * 1024, 128), 0.25);
  EXPECT_EQ(of("sm_75", 64, 0, 0), 1);
  EXPECT_EQ(of("sm_75", 16, 4200 + 100, 64), 30.0 / 32);
  EXPECT_EQ(of("sm_75", 16, 4353, 64), 28.0 / 32);  // in units of 256 B
  EXPECT_EQ(of("sm_52", 64, 0, 0), -1);
}

TEST(Blame, GoesToThePartThatBringsTheCause) {
  const auto kernel = [](const char* hash, int stack) {
    Kernel made;
    made.bytes_hash = made.unscheduled_hash = hash;
    made.stack = stack;
    return made;
  };
  const Kernel good = kernel("a", 0);
  const Kernel bad = kernel("b", 64);
  const Kernel also_good = kernel("c", 0);
  const Kernel also_bad = kernel("d", 64);
  EXPECT_EQ(culprit_of(good, bad, &also_good, &also_bad), Culprit::front_end);
  EXPECT_EQ(culprit_of(good, bad, &also_good, nullptr), Culprit::front_end);
  EXPECT_EQ(culprit_of(good, bad, &also_bad, &also_good), Culprit::ptxas);
  EXPECT_EQ(culprit_of(good, bad, &also_good, &also_good), Culprit::both);
  EXPECT_EQ(culprit_of(good, bad, nullptr, nullptr), Culprit::unknown);
}

TEST(DryRun, GivesTheLayoutOfCondaAndOfDebian) {
  const Toolkit conda = parse_dry_run(fixture("tools/dryrun-conda-12.4.txt"), "/usr/bin:/bin");
  EXPECT_EQ(conda.root, "/prefix");
  EXPECT_EQ(conda.include_folder, "/prefix/targets/x86_64-linux/include");
  EXPECT_FALSE(contains(conda.profile.at("PATH"), ":/usr/bin"));
  const Toolkit debian = parse_dry_run(
      "#$ _HERE_=/usr/lib/nvidia-cuda-toolkit/bin\n#$ LIBRARIES=  -L/usr/lib/stubs -L/usr/lib\n", "");
  EXPECT_EQ(debian.include_folder, "/usr/include");
  EXPECT_THAT(debian.library_folders, ElementsAre("/usr/lib"));
}

TEST(Dependencies, KeepOddNames) {
  EXPECT_THAT(parse_dependencies("a.o : a\\ b.cu \\\n  /x:y/c$$.h\nc.h:\n"),
              ElementsAre("a b.cu", "/x:y/c$.h"));
}

TEST(Protocol, AResultIsTheMeanOfTheMiddleLaunches) {
  const CaseResult result =
      parse_result(message_fields("@cubench\tresult\tx\tok\t\tcupti\tmemory\t8 0 0 1 \t9 2 4 1e-3 \tk "));
  EXPECT_EQ(result.time, Seconds(3));
  EXPECT_EQ(std::tuple(result.launches, result.bytes, result.streams, result.kernels.at(0)),
            std::tuple(4, 8, 1, "k"));
  EXPECT_EQ(parse_result(message_fields("@cubench\tresult\tx\tok\t\tcupti\tmemory\t8 0 0 1 \tnan \t")).status,
            Status::failed);
}

TEST(Slices, GrowWithNoiseAndKeepToTheirTime) {
  EXPECT_EQ(launches_for(Seconds(1e-3), 0, 0.01, kLongestSlice, false), 3);
  EXPECT_EQ(launches_for(Seconds(110e-6), 0.0201, 0.01, kLongestSlice, false), 102);
  EXPECT_EQ(launches_for(Seconds(0.05), 0.5, 0.01, kLongestSlice, false), 1);
}

TEST(Profile, ReadsNsightComputesCsv) {
  EXPECT_THAT(
      parse_profile(
          R"csv("0","7","p","127.0.0.1","k(int, float)","1","13","(128, 1, 1)","Command line profiler metrics","smsp__inst_executed.sum","inst","1,234,567")csv"),
      ElementsAre(Pair("smsp__inst_executed.sum", "1234567")));
}

}  // namespace
}  // namespace cubench
