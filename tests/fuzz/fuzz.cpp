// For libFuzzer; docs/development.md has the commands. An input's first byte chooses the parser.
#include "parsers.hpp"

// NOLINTBEGIN(readability-identifier-naming)
// Writes each parser's sample into the corpus, which is the last argument.
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  using namespace cubench;
  const Path corpus = (*argv)[*argc - 1];
  for (size_t i = 0; is_folder(corpus) && i < parsers().size(); ++i) {
    write_file(corpus / ("sample-" + std::to_string(i)), static_cast<char>(i) + sample_of(parsers()[i]));
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const unsigned char* data, size_t size) {
  using namespace cubench;
  if (size > 0) feed(parsers()[data[0] % parsers().size()], {data + 1, data + size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
