// A heap for what static constructors allocate, which harness.c restores along
// with the variables that point into it. Nothing in it is ever freed. Once
// `main` has begun, memory comes from the C library as usual.
#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t), *__libc_memalign(size_t, size_t);
void __libc_free(void *);

// Only addresses are set aside. A block's size is stored just before it.
static const size_t Capacity = (size_t)1 << 36, LeastAlignment = 16;
static char *Heap;
static size_t Used;
static int IsClosed;

static void *allocateEarly(size_t Alignment, size_t Size) {
  if (!Heap)
    Heap = mmap(NULL, Capacity, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (Alignment < LeastAlignment)
    Alignment = LeastAlignment;
  uintptr_t Free = (uintptr_t)Heap + Used + sizeof Size;
  char *Block = (char *)((Free + Alignment - 1) & -Alignment);
  if (Heap == MAP_FAILED || Size > Capacity - (Block - Heap) ||
      mprotect(Heap, Block + Size - Heap, PROT_READ | PROT_WRITE))
    return NULL;
  ((size_t *)Block)[-1] = Size;
  Used = Block + Size - Heap;
  return Block;
}

static int isEarly(void *Block) {
  return Heap && (uintptr_t)Block - (uintptr_t)Heap <= Used;
}

char *passexplorer_close_early_heap(size_t *Size) {
  IsClosed = 1;
  *Size = Used;
  return Heap;
}

void *malloc(size_t Size) {
  return IsClosed ? __libc_malloc(Size) : allocateEarly(0, Size);
}

void *calloc(size_t Count, size_t Size) {
  size_t Total;
  if (IsClosed || __builtin_mul_overflow(Count, Size, &Total))
    return __libc_calloc(Count, Size);
  return allocateEarly(0, Total);
}

void *aligned_alloc(size_t Alignment, size_t Size) {
  return IsClosed ? __libc_memalign(Alignment, Size)
                  : allocateEarly(Alignment, Size);
}

void *realloc(void *Block, size_t Size) {
  if (!Block)
    return malloc(Size);
  if (!isEarly(Block))
    return __libc_realloc(Block, Size);
  size_t OldSize = ((size_t *)Block)[-1];
  void *Moved = malloc(Size);
  return Moved ? memcpy(Moved, Block, OldSize < Size ? OldSize : Size) : NULL;
}

void free(void *Block) {
  if (!isEarly(Block))
    __libc_free(Block);
}
