# Without -foffload=disable, a GCC that can compile for your GPU runs the kernels there.
CC = gcc
CFLAGS = -O2 -fopenacc -foffload=disable

heat: main.o plate.o probe.o
	$(CC) $(CFLAGS) $^ -o $@

main.o plate.o probe.o: heat.h
