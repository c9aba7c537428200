// NVIDIA's compiler, whose options and meanings the others are held to.
#pragma once

#include "toolchain/family.hpp"

namespace cubench {

class NvccFamily : public Family {
 public:
  [[nodiscard]] std::string name() const override { return "nvcc"; }
  [[nodiscard]] Strings program_names() const override { return {"nvcc"}; }
  bool recognise(const std::string& banner, Tool& tool) const override;
  [[nodiscard]] bool comes_with_toolkit() const override { return true; }
  [[nodiscard]] std::string usual_package() const override { return "nvcc-12.9"; }
  [[nodiscard]] Strings host_compilers() const override { return {"g++", "clang"}; }

  void adapt(Flags& flags) const override;
  [[nodiscard]] Strings caveats(const Toolchain& toolchain, const Flags& flags) const override;

  [[nodiscard]] Strings compile(const Toolchain& toolchain, const CompileRequest& request) const override;
  void instrument(const Toolchain& toolchain, const Path& scratch, Command& command) const override;
  [[nodiscard]] CompileSample phases(const Path& scratch) const override;
  [[nodiscard]] TimeTrace trace(const Toolchain& toolchain, const CompileRequest& request,
                                const Path& scratch, const RunCompiler& run) const override;
  [[nodiscard]] std::vector<Strings> link(const Toolchain& toolchain, const Flags& flags,
                                          const Path& output) const override;
};

const Family& nvcc_family();

}  // namespace cubench
