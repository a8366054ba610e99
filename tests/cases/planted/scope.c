#include <stdio.h>
#include <string.h>

__attribute__((noinline)) void fill(char *text, int letter) {
  memset(text, letter, 63);
  __asm__ volatile("" : : "r"(text) : "memory");
}

__attribute__((noinline)) int first(const volatile char *text) {
  return text[0]; // fault
}

__attribute__((noinline)) int pick(int wanted) {
  const char *name = "default";
  if (wanted) {
    char buffer[64];
    fill(buffer, 'A');
    name = buffer;
  }
  char other[64];
  fill(other, 'B');
  return first(name) * 1000 + first(other);
}

int main(void) {
  volatile int wanted = 1;
  printf("%d\n", pick(wanted));
}
