// Disassembled machine code.
#pragma once

#include "base/files.hpp"
#include "model/build.hpp"

namespace cubench {

// One instruction or label, with the source line that it came from where that is known.
struct CodeLine {
  std::string text;
  std::string origin;  // FILE:LINE
};

using Listing = std::vector<CodeLine>;

// What nvdisasm prints for `kernels` of the cubin; nothing if it fails.
std::optional<std::string> disassemble(const Path& nvdisasm, const Path& cubin, const Strings& kernels);

// Each function's part of that, by mangled name.
std::map<std::string, std::string_view> sass_functions(std::string_view text);
// A function's instructions, without addresses or padding.
Listing sass_listing(std::string_view function);

// Without register numbers, labels' numbers or scheduling hints.
std::string normal_sass(std::string_view instruction);

// Sets the kernel's `sass` and `sass_hash`.
void summarize_sass(const Listing& listing, Kernel& kernel);

}  // namespace cubench
