// What nvcc accepts and clang lacks. Compile with: clang++ -x cuda -include nvcc_dialect.h ...
#pragma once

#if defined(__clang__) && defined(__CUDA__)
#undef __CUDACC__
#define __CUDACC__ 1
#endif
