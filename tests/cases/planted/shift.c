#include <stdio.h>

static unsigned mask(unsigned bits) {
  return (1u << bits) - 1; // fault
}

int main(void) {
  printf("%u\n", mask(32));
}
