/* Finds the library that would have got a call if the collector were not in front of it. */
#ifndef ACCINST_BINDING_H
#define ACCINST_BINDING_H

#include "collector.h"

#pragma GCC visibility push(hidden)

/* The first definition after the collector's own, in the order of loading. Each of these three may return null. */
void *next_definition(const char *name);
/* Only the loader knows which of several private libraries some code is bound to. This clears a pending dlerror(). */
void *ask_loader(const void *code, const char *name);
/* The definition that `code` is bound to. It asks the loader only if there is a choice. */
void *definition_for(const void *code, const char *name);

/* Gives the path of the program or library that holds some code, and returns the code's address as that file has it. */
uintptr_t address_in_file(const void *code, char *path, size_t size);

#pragma GCC visibility pop

#endif
