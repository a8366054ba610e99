#include <stdio.h>

__attribute__((noinline, nonnull)) int initial_of(const char *name) {
  const char *checked = name;
  if (!checked)
    return '?';
  return checked[0];
}

int main(void) {
  const char *volatile name = NULL;
  printf("%c\n", initial_of(name)); // fault
}
