#include <stdio.h>

__attribute__((noinline)) int clear(int *whole, float *real) {
  *whole = 1;
  *real = 0.0f; // fault
  return *whole;
}

int main(void) {
  int word;
  printf("%d\n", clear(&word, (float *)&word));
}
