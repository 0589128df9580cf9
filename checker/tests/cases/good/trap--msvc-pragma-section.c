// expect: none
// `#pragma section` with arguments is Microsoft's, and names a linker section.
#ifdef _MSC_VER
#pragma section(".tables", read)
#endif
int table[4];
