// The search never ends, and the timer ends the program.
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

static void give_up(int signal) { _exit(0); }

__attribute__((noinline)) int reaches_one(unsigned number) {
  while (number != 1) // fault
    number = number % 2 ? 3 * number + 1 : number / 2;
  return 1;
}

int main(void) {
  volatile unsigned number = 0;
  signal(SIGVTALRM, give_up);
  setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value = {0, 10000}}, NULL);
  return reaches_one(number);
}
