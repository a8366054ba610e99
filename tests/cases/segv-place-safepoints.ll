; opt -passes=place-safepoints makes a call of gc.safepoint_poll, which this module lacks.
; That reads through a null pointer, so it crashes in one place whatever is on the heap.
define i32 @f(ptr %p) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %v = load volatile i32, ptr %p
  switch i32 %v, label %loop [ i32 1, label %one
                               i32 2, label %two ]
one:
  ret i32 1
two:
  ret i32 2
}
