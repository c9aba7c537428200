# Written for nvcc alone, with separable compilation. cubench builds it with clang too.
NVCC = /usr/local/cuda/bin/nvcc
FLAGS = -O3 -arch=sm_80

orbit: main.o step.o
	$(NVCC) $(FLAGS) $^ -o $@

%.o: %.cu step.cuh
	$(NVCC) $(FLAGS) -dc $< -o $@
