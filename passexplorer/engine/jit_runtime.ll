; What called code expects a linker to have added. jit_linking.py links in those that it uses.

@__dso_handle = global i8 0

declare i32 @__cxa_atexit(ptr, ptr, ptr)
declare i32 @posix_memalign(ptr, i64, i64)
declare void @free(ptr)

; glibc has this only in a static library.
define i32 @atexit(ptr %handler) {
  %result = call i32 @__cxa_atexit(ptr %handler, ptr null, ptr @__dso_handle)
  ret i32 %result
}

; Rust's allocator, which rustc adds when it links.

define ptr @__rust_alloc(i64 %size, i64 %align) {
  %slot = alloca ptr
  store ptr null, ptr %slot
  %least = call i64 @llvm.umax.i64(i64 %align, i64 8)
  call i32 @posix_memalign(ptr %slot, i64 %least, i64 %size)
  %memory = load ptr, ptr %slot
  ret ptr %memory
}

define ptr @__rust_alloc_zeroed(i64 %size, i64 %align) {
  %memory = call ptr @__rust_alloc(i64 %size, i64 %align)
  %failed = icmp eq ptr %memory, null
  %count = select i1 %failed, i64 0, i64 %size
  call void @llvm.memset.p0.i64(ptr %memory, i8 0, i64 %count, i1 false)
  ret ptr %memory
}

define void @__rust_dealloc(ptr %memory, i64 %size, i64 %align) {
  call void @free(ptr %memory)
  ret void
}

define ptr @__rust_realloc(ptr %old, i64 %size, i64 %align, i64 %wanted) {
  %new = call ptr @__rust_alloc(i64 %wanted, i64 %align)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %done, label %copy
copy:
  %count = call i64 @llvm.umin.i64(i64 %size, i64 %wanted)
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %old, i64 %count, i1 false)
  call void @free(ptr %old)
  br label %done
done:
  ret ptr %new
}

define void @__rust_no_alloc_shim_is_unstable_v2() {
  ret void
}

; Code generation calls these, and GCC's library has them only from version 13.

; Rounds to the nearest, and to even on a tie. A NaN stays a NaN.
define bfloat @__truncsfbf2(float %number) {
  %bits = bitcast float %number to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %half = add i32 %odd, 32767
  %sum = add i32 %bits, %half
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %isNaN = fcmp uno float %number, 0.0
  %chosen = select i1 %isNaN, i32 %quiet, i32 %rounded
  %short = trunc i32 %chosen to i16
  %result = bitcast i16 %short to bfloat
  ret bfloat %result
}

; Converts to a float first, rounded to odd, so that rounding twice does no harm.
define bfloat @__truncdfbf2(double %number) {
  %near = fptrunc double %number to float
  %back = fpext float %near to double
  %size = call double @llvm.fabs.f64(double %number)
  %backSize = call double @llvm.fabs.f64(double %back)
  %grew = fcmp ogt double %backSize, %size
  %inexact = fcmp one double %backSize, %size
  %bits = bitcast float %near to i32
  %over = zext i1 %grew to i32
  %toZero = sub i32 %bits, %over
  %sticky = zext i1 %inexact to i32
  %odd = or i32 %toZero, %sticky
  %single = bitcast i32 %odd to float
  %result = call bfloat @__truncsfbf2(float %single)
  ret bfloat %result
}
