#include <stdio.h>

static const int sevens[4] = {7, 7, 7, 7};

__attribute__((noinline)) int at(int index) {
  return sevens[index]; // fault
}

int main(void) {
  volatile int index = 4;
  printf("%d\n", at(index));
}
