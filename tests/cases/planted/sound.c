// It has no fault. What it prints varies, and it names its own file.
#include <stdio.h>
#include <time.h>

int main(int count, char **words) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  unsigned sum = 0;
  for (unsigned i = 0; i < 1000; i++)
    sum += i * i * count;
  printf("%s at %ld.%09ld, with %p: %u\n", words[0], now.tv_sec, now.tv_nsec, (void *)&now, sum);
}
