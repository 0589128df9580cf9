/* The marks that `accview verify` puts into its copies of C and C++ sources. They tell the simulated device
   what the compiler's own calls leave out: the names of variables, and where an iteration begins. */
#if !defined ACCINST_VERIFY_H && !defined __ASSEMBLER__
#define ACCINST_VERIFY_H
#pragma GCC system_header

#ifdef __cplusplus
extern "C" {
#endif

/* Describes a variable of the next directive. `name` starts with a sign for the clause that lists it: `=`
   for a data clause, `>` and `<` for an update to and from the device, `+` for a reduction, `!` for
   firstprivate, and `~` for none. A `*` before that says that the kernel stores a call's structure in it.
   `origin` is the address of element 0, and `start` that of the first element which the clause names.
   `whole_size` is 0 for what a pointer points to. The strides are the sizes of `a[0]`, `a[0][0]` and
   `a[0][0][0]`, and 0 past the last dimension that is known. */
void accinst_verify_name(const char *name, const volatile void *origin, const volatile void *start,
                         __SIZE_TYPE__ whole_size, __SIZE_TYPE__ stride1, __SIZE_TYPE__ stride2,
                         __SIZE_TYPE__ stride3) __attribute__((nothrow, leaf));

/* An iteration of a loop that is declared parallel begins. A loop is known by its directive's line. */
void accinst_verify_iteration(int loop) __attribute__((nothrow, leaf));
void accinst_verify_loop_end(int loop) __attribute__((nothrow, leaf));

#ifdef __cplusplus
}
#endif
#endif
