/* Once this is stripped, the time of `hidden` must not go to the function before it. */
static void hidden(long count);

void exported(long count) {
  hidden(count);
  __asm__ volatile("");
}

static __attribute__((noinline)) void hidden(long count) {
  for (long i = 0; i < count; i++) __asm__ volatile("" : "+r"(i));
}
