// What users type: configs, variants, flags, durations and rules.
#include "analyze/gates.hpp"
#include "config/config.hpp"
#include "package/support.hpp"
#include "support.hpp"
#include "toolchain/architectures.hpp"
#include "toolchain/family.hpp"

namespace cubench {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Config config_of(const std::string& text) {
  return parse_config(TomlTable::from_text(text, "c.toml"), "/project");
}

constexpr const char* kConfig = R"(arch = "sm_90"
threshold = "2%"
[[variant]]
name = "old"
toolchain = "nvcc-12.9"
flags = ["-Xptxas", "-O2"]
[[benchmark]]
name = "solver"
sources = ["solver.cu"]
args = ["4096"]
timeout = "1.5m"
)";

TEST(Config, ReadsEachPart) {
  const Config config = config_of(kConfig);
  EXPECT_THAT(config.archs, ElementsAre("sm_90"));
  EXPECT_DOUBLE_EQ(config.settings.threshold, 0.02);
  EXPECT_THAT(config.variants.at(0).flags, ElementsAre("-Xptxas", "-O2"));
  EXPECT_EQ(config.benchmarks.at(0).timeout, Seconds(90));
}

TEST(Config, IsTheSameHoweverItWasSaved) {
  const Config clean = config_of(kConfig);
  for (const std::string& text :
       {"\xEF\xBB\xBF" + replace_all(kConfig, "\n", "  \r\n\t"),
        replace_all(kConfig, R"(["-Xptxas", "-O2"])", R"("-Xptxas  -O2")"),
        replace_all(kConfig, R"("-Xptxas", "-O2")", R"(" -Xptxas -O2")"),
        replace_all(kConfig, R"(["4096"])", "[4096]"), replace_all(kConfig, R"("sm_90")", "90"),
        replace_all(kConfig, "nvcc-12.9", " nvcc-12.9 "),
        replace_all(kConfig, R"(["solver.cu"])", R"("solver.cu")"),
        replace_all(kConfig, "[[variant]]", "[variant]")}) {
    const Config config = config_of(text);
    EXPECT_TRUE(config.archs == clean.archs && config.variants == clean.variants &&
                config.benchmarks == clean.benchmarks)
        << text;
  }
}

TEST(Config, NamesThePlaceAndTheRemedy) {
  const auto with = [](const char* from, const char* to) {
    return [=] { config_of(replace_all(kConfig, from, to)); };
  };
  EXPECT_THAT(with("sources", "sorces"),
              Refuses("c.toml:9: sorces is not a key here; did you mean sources?"));
  EXPECT_THAT(with("1.5m", "1,5m"), Refuses("c.toml:11: timeout: \"1,5m\" is not a duration"));
  EXPECT_THAT(with("\"2%\"", "2"), Refuses("c.toml:2: threshold: \"2\" is not a percentage"));
  EXPECT_THAT(with("args = [\"4096\"]", "gpu = \"no\""), Refuses("must be true or false"));
  EXPECT_THAT(with("args = [\"4096\"]", "pass = '('"),
              Refuses("c.toml:10: pass: '(' is not a regular expression"));
  EXPECT_THAT(with("[[variant]]", "[[$variant]]"), Refuses("c.toml:3:3:"));
  EXPECT_THAT(with("arch", "été"), Refuses("c.toml:1:1:"));
  EXPECT_THAT(with("\"old\"", "old"), Refuses("c.toml:4:"));
  EXPECT_THAT([] { config_of(replace_all(std::string(100'000, 'a'), "a", "a.") + "a = 1"); },
              Refuses("dots"));
  EXPECT_THAT([] { config_of("a = " + std::string(100'000, '[')); }, Refuses("nested"));
}

TEST(Variant, HasALabelAToolchainAndFlags) {
  const VariantSpec spec = parse_variant("my fast=nvcc -DN=4 '-DS=a b'");
  EXPECT_EQ(spec.name, "my fast");
  EXPECT_EQ(spec.toolchain, "nvcc");
  EXPECT_THAT(spec.flags, ElementsAre("-DN=4", "-DS=a b"));
  EXPECT_EQ(parse_variant("nvcc -DN=4").name, "");
  EXPECT_THAT([] { parse_variant("x=-O3"); }, Refuses("[LABEL=]TOOLCHAIN"));
}

std::string command_of(const char* compiler, const char* version, const Strings& variant,
                       const Strings& benchmark = {}) {
  Toolchain toolchain;
  toolchain.compiler.name = compiler;
  toolchain.compiler.version = version;
  toolchain.archs = {"sm_90"};
  toolchain.spec.flags = variant;
  toolchain.spec.raw_defaults = std::erase(toolchain.spec.flags, "raw") > 0;
  const Flags flags = effective_flags(toolchain, parse_flags(benchmark, Origin::benchmark, "/"));
  return join(family_of(toolchain).compile(toolchain, {"a.cu", Language::cuda, flags, "/", "a.o"}), " ");
}

TEST(Flags, ClangIsLikeNvccByDefault) {
  EXPECT_THAT(command_of("clang", "22.1.0", {}),
              HasSubstr("-O3 -std=c++17 -mllvm -nvvm-reflect-add=__CUDA_PREC_SQRT=1"));
  EXPECT_THAT(command_of("clang", "19.1.0", {}), HasSubstr("-D__nv_sqrtf=__nv_fsqrt_rn"));
  EXPECT_THAT(command_of("clang", "22.1.0", {"raw"}), Not(HasSubstr("-O3")));
  EXPECT_THAT(command_of("clang", "22.1.0", {"--use_fast_math"}), Not(HasSubstr("PREC_SQRT")));
}

TEST(Flags, NvccSpellingIsTranslatedOrRefused) {
  EXPECT_THAT(command_of("clang", "22.1.0", {"-fmad=false", "-Xptxas", "-O2,-v", "-lineinfo"}),
              HasSubstr("-Xarch_device -ffp-contract=off -Xcuda-ptxas --fmad=false -Xcuda-ptxas -O2 "
                        "-Xcuda-ptxas -v -Xarch_device "
                        "-gline-tables-only"));
  EXPECT_THAT([] { command_of("clang", "22.1.0", {"--restrict"}); },
              Refuses("no equivalent of nvcc's --restrict"));
  EXPECT_THAT([] { command_of("clang", "22.1.0", {"-ftz=maybe"}); }, Refuses("-ftz=maybe"));
}

TEST(Flags, ABenchmarksOptimisationLevelIsForTheHostAsUnderNvcc) {
  EXPECT_THAT(command_of("clang", "22.1.0", {}, {"-O0"}), HasSubstr("-O3 -Xarch_host -O0"));
  EXPECT_THAT(command_of("clang", "22.1.0", {"-O1"}, {"-O0"}), Not(HasSubstr("-O3")));
}

TEST(Flags, TheVariantWinsAndTheRunChoosesTheArchitecture) {
  const std::string command =
      command_of("nvcc", "13.0.0", {"-std=c++20"},
                 {"-std=c++14", "-arch=sm_60", "-gencode", "arch=compute_70,code=sm_70"});
  EXPECT_THAT(command, HasSubstr("-gencode arch=compute_90,code=sm_90 -O3 -std c++20 -c"));
  EXPECT_THAT(command, Not(HasSubstr("sm_60")));
}

TEST(Flags, CommasMeanTheSameToBothCompilers) {
  EXPECT_THAT(command_of("clang", "22.1.0", {"-DA=1,B"}), HasSubstr("-DA=1 -DB"));
  EXPECT_THAT(command_of("clang", "22.1.0", {"-DT=pair<int,int>"}), HasSubstr("-DT=pair<int,int>"));
  EXPECT_THAT(command_of("nvcc", "13.0.0", {"-DT=pair<int,int>"}), HasSubstr("-D T=pair<int\\,int>"));
}

TEST(Flags, ABenchmarksSuffixStaysOnTheRunsArchitecture) {
  const auto archs = [](const Strings& run, const Strings& flags) {
    Toolchain toolchain;
    toolchain.archs = run;
    return join(target_archs(toolchain, parse_flags(flags, Origin::benchmark, "/")), " ");
  };
  EXPECT_EQ(archs({"sm_80", "sm_90"}, {"-gencode", "arch=compute_90a,code=sm_90a"}), "sm_80 sm_90a");
  EXPECT_EQ(archs({"sm_103", "sm_120"}, {"-arch=sm_100f"}), "sm_103f sm_120");
  EXPECT_EQ(archs({"sm_103"}, {"-arch=sm_100a"}), "sm_103");
  EXPECT_EQ(archs({"sm_90", "sm_90a"}, {"-arch=sm_90a"}), "sm_90 sm_90a");
}

TEST(Tracer, TakesACuptiThatKnowsTheGpu) {
  const auto toolkit = [](const char* version, const Strings& archs) {
    Toolkit made;
    std::tie(made.version, made.archs) = std::tie(version, archs);
    return made;
  };
  const std::vector<Toolkit> all{toolkit("13.0", {"sm_90", "sm_110", "sm_120"}),
                                 toolkit("12.9", {"sm_70", "sm_90", "sm_120"}),
                                 toolkit("12.4", {"sm_70", "sm_90"})};
  const auto chosen = [&](const char* arch, const std::vector<size_t>& variants) {
    std::vector<Toolchain> toolchains(variants.size());
    for (size_t i = 0; i < variants.size(); ++i)
      std::tie(toolchains[i].toolkit, toolchains[i].archs) = std::pair(all[variants[i]], Strings{arch});
    const Toolkit* found = choose_tracing_toolkit(toolchains, all);
    return found != nullptr ? found->version : "";
  };
  EXPECT_EQ(chosen("sm_90", {0, 2}), "12.9");
  EXPECT_EQ(chosen("sm_90a", {0}), "13.0");
  EXPECT_EQ(chosen("sm_120", {2, 0}), "13.0");
  EXPECT_EQ(chosen("sm_110", {1, 0}), "13.0");
  EXPECT_EQ(chosen("sm_70", {0, 2}), "12.9");
  EXPECT_EQ(chosen("sm_130", {0}), "");
}

TEST(Rules, HaveThreeKindsOfLimit) {
  EXPECT_EQ(parse_rule("time>3%").kind, Rule::Kind::relative);
  EXPECT_EQ(parse_rule(" registers > +8 ").kind, Rule::Kind::added);
  EXPECT_DOUBLE_EQ(parse_rule("time>5ms").limit, 0.005);
  EXPECT_EQ(parse_rule("ns::f<a<b>>*:stack>0").pattern, "ns::f<a<b>>*");
  EXPECT_THAT([] { parse_rule("tme>3%"); }, Refuses("did you mean time?"));
  EXPECT_THAT([] { parse_rule("time>3"); }, Refuses("needs a unit"));
  EXPECT_THAT([] { parse_rule("time>2,5%"); }, Refuses("is not a limit"));
}

TEST(Paths, AreResolvedAsFarAsTheyExist) {
  const TempFolder folder;
  fs::create_directory_symlink("/usr", folder.path() / "link");
  EXPECT_EQ(real_path(folder.path() / "link/none/../x/"), "/usr/x");
  EXPECT_EQ(real_path("//none/x"), "/none/x");
  EXPECT_EQ(real_path("/"), "/");
}

TEST(Archs, HaveOneSpelling) {
  EXPECT_THAT(parse_archs({"9.0,SM_90a", "compute_120 sm_90"}, ""), ElementsAre("sm_90", "sm_90a", "sm_120"));
  EXPECT_THAT(split_words(R"(a\ b "c\"d" '')"), Contains("c\"d"));
}

}  // namespace
}  // namespace cubench
