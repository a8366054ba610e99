// The `main` of a program that times one function. processes.py starts it, and
// gives it orders through a socket. linking.py makes the parts that it
// declares.
//
// All the program's variables are put back between calls, so this file keeps
// what changes on the stack or the heap.
#define _GNU_SOURCE
#include <alloca.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { SlotBytes = 16, ChunkBytes = 256 };
// These two match `_Order` and `_ReplyKind` in processes.py.
enum Order { FirstCall, TrialBatch, Batch, Dump };
enum ReplyKind { Done, Fault, Missing };

struct Reply {
  uint64_t Kind, Number;
  double Seconds, RestoringSeconds, EmptySeconds;
};
// Some memory, and a copy of what it held before any call.
struct Span {
  char *Start, *Saved;
  size_t Size;
};
struct Spans {
  struct Span *Items;
  size_t Count;
};
struct Variable {
  char *Start;
  size_t Size;
};

// Calls the function Count times. The first slot takes its result, and the
// others hold its arguments.
void passexplorer_repeat(char *Slots, uint64_t Count);
// The variables that other files can see. A null entry ends them.
extern const struct Variable passexplorer_variables[];
// Only early_heap.c has this.
__attribute__((weak)) char *passexplorer_close_early_heap(size_t *Size);
extern char __data_start[], _end[];

static int Channel;
static char *Arrays;

static void findChannel(int Count, char **Words) {
  Channel = atoi(Words[Count - 1]);
}

// This runs before any constructor, since one may call what is missing.
__attribute__((used, section(".preinit_array"))) static void (*First)(
    int, char **) = findChannel;

static void receive(void *Into, size_t Size) {
  for (ssize_t Count; Size; Size -= Count, Into = (char *)Into + Count)
    if ((Count = read(Channel, Into, Size)) <= 0)
      _exit(0);
}

static uint64_t receiveNumber(void) {
  uint64_t Number;
  receive(&Number, sizeof Number);
  return Number;
}

static void send(const void *From, size_t Size) {
  for (ssize_t Count; Size; Size -= Count, From = (const char *)From + Count)
    if ((Count = write(Channel, From, Size)) <= 0)
      _exit(0);
}

static void reply(struct Reply Answer) { send(&Answer, sizeof Answer); }

// Each function that no library has calls this, with its number.
void passexplorer_missing(uint64_t Number) {
  reply((struct Reply){Missing, Number, 0, 0, 0});
  _exit(0);
}

// The handler has been reset, so the signal is fatal when it is raised again.
static void reportFault(int Signal, siginfo_t *Information, void *Context) {
  (void)Context;
  reply((struct Reply){Fault, (char *)Information->si_addr - Arrays, 0, 0, 0});
  raise(Signal);
}

static void *checked(void *Memory) {
  if (Memory && Memory != MAP_FAILED)
    return Memory;
  fputs("There is not enough memory for the arrays and variables.\n", stderr);
  abort();
}

static void add(struct Spans *List, struct Span Item) {
  int IsFull = (List->Count & (List->Count - 1)) == 0;
  if (IsFull)
    List->Items =
        checked(realloc(List->Items, (2 * List->Count + 1) * sizeof Item));
  List->Items[List->Count++] = Item;
}

static void save(struct Spans *State, char *Start, size_t Size) {
  char *Saved = memcpy(checked(malloc(Size + 1)), Start, Size);
  add(State, (struct Span){Start, Saved, Size});
}

// The program itself is the first that dl_iterate_phdr visits.
static int saveThreadLocals(struct dl_phdr_info *Program, size_t Size,
                            void *State) {
  (void)Size;
  for (int I = 0; I < Program->dlpi_phnum; ++I)
    if (Program->dlpi_phdr[I].p_type == PT_TLS)
      save(State, Program->dlpi_tls_data, Program->dlpi_phdr[I].p_memsz);
  return 1;
}

static inline void restore(struct Spans List) {
  for (size_t I = 0; I < List.Count; ++I)
    memcpy(List.Items[I].Start, List.Items[I].Saved, List.Items[I].Size);
  __asm__ volatile("" ::: "memory");
}

// Adds the parts of Whole that are not as they were saved.
static void findChanges(struct Span Whole, struct Spans *Changed) {
  struct Span *Last = NULL;
  for (size_t At = 0; At < Whole.Size; At += ChunkBytes) {
    size_t Size = Whole.Size - At < ChunkBytes ? Whole.Size - At : ChunkBytes;
    if (!memcmp(Whole.Start + At, Whole.Saved + At, Size)) {
      Last = NULL;
    } else if (Last) {
      Last->Size += Size;
    } else {
      add(Changed, (struct Span){Whole.Start + At, Whole.Saved + At, Size});
      Last = &Changed->Items[Changed->Count - 1];
    }
  }
}

// A call may write other places each time, as one that uses rand() does. All
// of such memory is then restored.
static void widenChanges(struct Spans State, struct Spans *Changed) {
  restore(*Changed);
  for (size_t I = 0; I < State.Count; ++I)
    if (memcmp(State.Items[I].Start, State.Items[I].Saved, State.Items[I].Size))
      add(Changed, State.Items[I]);
}

struct Clocks {
  double Wall, Processor;
  long Waits;
};

static double secondsOn(clockid_t Clock) {
  struct timespec Time;
  clock_gettime(Clock, &Time);
  return Time.tv_sec + Time.tv_nsec * 1e-9;
}

static long waits(void) {
  struct rusage Usage;
  getrusage(RUSAGE_THREAD, &Usage);
  return Usage.ru_nvcsw;
}

static struct Clocks now(void) {
  struct Clocks Now;
  Now.Waits = waits();
  Now.Processor = secondsOn(CLOCK_PROCESS_CPUTIME_ID);
  Now.Wall = secondsOn(CLOCK_MONOTONIC);
  return Now;
}

// Time that went to other programs is left out, unless the code itself waited.
static double secondsSince(struct Clocks Start) {
  double Wall = secondsOn(CLOCK_MONOTONIC) - Start.Wall;
  double Processor = secondsOn(CLOCK_PROCESS_CPUTIME_ID) - Start.Processor;
  return waits() == Start.Waits && Processor < Wall ? Processor : Wall;
}

// Makes Count steps, each of Calls calls, and restores memory between them.
__attribute__((noinline, aligned(64))) static double
timeSteps(char *Slots, struct Spans Changed, uint64_t Count, uint64_t Calls) {
  restore(Changed);
  struct Clocks Start = now();
  passexplorer_repeat(Slots, Calls);
  for (uint64_t I = 1; I < Count; ++I) {
    restore(Changed);
    passexplorer_repeat(Slots, Calls);
  }
  return secondsSince(Start);
}

__attribute__((noinline)) static void doNothing(void) { __asm__ volatile(""); }

static struct Reply timeBatch(char *Slots, struct Spans Changed,
                              uint64_t Count) {
  struct Reply Times = {Done, 0, 0, 0, 0};
  // Another process has just had the caches and the branch predictor.
  uint64_t Warming = Count / 4;
  if (!Changed.Count) {
    passexplorer_repeat(Slots, Warming);
    Times.Seconds = timeSteps(Slots, Changed, 1, Count);
    return Times;
  }
  if (Warming)
    timeSteps(Slots, Changed, Warming, 1);
  Times.Seconds = timeSteps(Slots, Changed, Count, 1);
  Times.RestoringSeconds = timeSteps(Slots, Changed, Count, 0);
  struct Clocks Start = now();
  for (uint64_t I = 0; I < Count; ++I)
    doNothing();
  Times.EmptySeconds = secondsSince(Start);
  return Times;
}

// Reads the arrays into their pages, between which any access faults.
static void receiveArrays(struct Spans *State) {
  Arrays = checked(mmap(NULL, receiveNumber(), PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  for (uint64_t Count = receiveNumber(); Count; --Count) {
    char *Start = Arrays + receiveNumber();
    size_t Size = receiveNumber();
    checked(mprotect(Start, Size, PROT_READ | PROT_WRITE) ? NULL : Start);
    receive(Start, Size);
    save(State, Start, Size);
  }
}

// A pointer arrives as an offset among the arrays.
static void receiveArguments(char *Slots, uint64_t Count) {
  memset(Slots, 0, SlotBytes);
  for (uint64_t I = 1; I <= Count; ++I) {
    uint64_t IsPointer = receiveNumber();
    receive(Slots + I * SlotBytes, SlotBytes);
    if (IsPointer)
      *(uintptr_t *)(Slots + I * SlotBytes) += (uintptr_t)Arrays;
  }
}

static void sendResults(char *Slots, struct Spans State, size_t ArrayCount) {
  reply((struct Reply){Done, (uintptr_t)Arrays, 0, 0, 0});
  send(Slots, SlotBytes);
  for (size_t I = 0; I < ArrayCount; ++I)
    send(State.Items[I].Start, State.Items[I].Size);
  struct Span Data = State.Items[ArrayCount];
  for (const struct Variable *V = passexplorer_variables; V->Start; ++V) {
    char *Saved = Data.Saved + (V->Start - Data.Start);
    char IsChanged = memcmp(V->Start, Saved, V->Size) != 0;
    send(&IsChanged, 1);
    send(V->Start, V->Size);
  }
}

// The linker sends the call of `main` here, since the code may have its own.
int __wrap_main(void) {
  size_t EarlySize = 0;
  char *EarlyHeap = passexplorer_close_early_heap
                        ? passexplorer_close_early_heap(&EarlySize)
                        : NULL;
  // These two move the function's own frames and allocations.
  char *volatile StackPadding = alloca(receiveNumber());
  char *volatile HeapPadding = malloc(receiveNumber());
  (void)StackPadding, (void)HeapPadding;

  struct Spans State = {NULL, 0}, Changed = {NULL, 0};
  receiveArrays(&State);
  size_t ArrayCount = State.Count;
  uint64_t ArgumentCount = receiveNumber();
  char *Slots = alloca((ArgumentCount + 1) * SlotBytes);
  receiveArguments(Slots, ArgumentCount);
  save(&State, __data_start, _end - __data_start);
  dl_iterate_phdr(saveThreadLocals, &State);
  if (EarlyHeap)
    save(&State, EarlyHeap, EarlySize);
  // This touches each page, so that the first call need not.
  restore(State);
  struct sigaction Action = {.sa_sigaction = reportFault,
                             .sa_flags = SA_SIGINFO | SA_RESETHAND};
  sigaction(SIGSEGV, &Action, NULL);
  reply((struct Reply){Done, 0, 0, 0, 0});

  for (;;) {
    uint64_t Kind = receiveNumber(), Calls = receiveNumber();
    if (Kind == Dump) {
      sendResults(Slots, State, ArrayCount);
    } else if (Kind == FirstCall) {
      double Seconds = timeSteps(Slots, Changed, 1, 1);
      // Only the first call's output is kept.
      fflush(NULL);
      dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
      dup2(STDOUT_FILENO, STDERR_FILENO);
      for (size_t I = 0; I < State.Count; ++I)
        findChanges(State.Items[I], &Changed);
      reply((struct Reply){Done, 0, Seconds, 0, 0});
    } else {
      struct Reply Times = timeBatch(Slots, Changed, Calls);
      if (Kind == TrialBatch)
        widenChanges(State, &Changed);
      reply(Times);
    }
  }
}
