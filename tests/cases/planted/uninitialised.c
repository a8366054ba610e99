// At -O0, `chosen` has the zero that `wipe` left on the stack.
#include <stdio.h>

__attribute__((noinline)) void wipe(void) {
  volatile char stack[256];
  for (int i = 0; i < 256; i++)
    stack[i] = 0;
}

__attribute__((noinline)) int choose(int wanted) {
  int chosen;
  if (wanted)
    chosen = 7;
  if (chosen == 7) // fault
    return 1;
  return 0;
}

int main(void) {
  volatile int wanted = 0;
  wipe();
  printf("%d\n", choose(wanted));
}
