// Two sums overflow, in one function. Only the second has a bearing on the result.
#include <limits.h>
#include <stdio.h>

unsigned checksum;

__attribute__((noinline)) int fits(int size) {
  checksum = size + 7;
  return size + 100 > size; // fault
}

int main(void) {
  volatile int size = INT_MAX;
  int result = fits(size);
  printf("%d\n", result);
  return result;
}
