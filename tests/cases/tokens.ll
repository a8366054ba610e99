; Small modules in which nearly every token matters. tests/token_changes.py changes each in turn.
; A line that ends in "; all" is also given every attribute and every kind of metadata.
; The cases whose names start with "module" are changed outside their functions' bodies.

; add
define i4 @f(i4 %x, i4 %y) {
  %r = add i4 %x, %y ; all
  ret i4 %r
}

; sub
define i4 @f(i4 %x, i4 %y) {
  %r = sub i4 %x, %y
  ret i4 %r
}

; mul
define i4 @f(i4 %x, i4 %y) {
  %r = mul i4 %x, %y
  ret i4 %r
}

; udiv
define i4 @f(i4 %x, i4 %y) {
  %r = udiv i4 %x, %y
  ret i4 %r
}

; sdiv
define i4 @f(i4 %x, i4 %y) {
  %r = sdiv i4 %x, %y
  ret i4 %r
}

; urem
define i4 @f(i4 %x, i4 %y) {
  %r = urem i4 %x, %y
  ret i4 %r
}

; srem
define i4 @f(i4 %x, i4 %y) {
  %r = srem i4 %x, %y
  ret i4 %r
}

; shl
define i4 @f(i4 %x, i4 %y) {
  %r = shl i4 %x, %y
  ret i4 %r
}

; lshr
define i4 @f(i4 %x, i4 %y) {
  %r = lshr i4 %x, %y
  ret i4 %r
}

; ashr
define i4 @f(i4 %x, i4 %y) {
  %r = ashr i4 %x, %y
  ret i4 %r
}

; and
define i4 @f(i4 %x, i4 %y) {
  %r = and i4 %x, %y
  ret i4 %r
}

; or
define i4 @f(i4 %x, i4 %y) {
  %r = or i4 %x, %y
  ret i4 %r
}

; xor
define i4 @f(i4 %x, i4 %y) {
  %r = xor i4 %x, %y
  ret i4 %r
}

; fadd
define half @f(half %x, half %y) {
  %r = fadd half %x, %y ; all
  ret half %r
}

; fsub
define half @f(half %x, half %y) {
  %r = fsub half %x, %y
  ret half %r
}

; fmul
define half @f(half %x, half %y) {
  %r = fmul half %x, %y
  ret half %r
}

; fdiv
define half @f(half %x, half %y) {
  %r = fdiv half %x, %y
  ret half %r
}

; frem
define half @f(half %x, half %y) {
  %r = frem half %x, %y
  ret half %r
}

; fneg
define half @f(half %x) {
  %r = fneg half %x
  ret half %r
}

; icmp
define i1 @f(i4 %x, i4 %y) {
  %r = icmp slt i4 %x, %y
  ret i1 %r
}

; fcmp
define i1 @f(half %x, half %y) {
  %r = fcmp olt half %x, %y
  ret i1 %r
}

; trunc
define i4 @f(i8 %x) {
  %r = trunc i8 %x to i4
  ret i4 %r
}

; zext
define i8 @f(i4 %x) {
  %r = zext i4 %x to i8
  ret i8 %r
}

; sext
define i8 @f(i4 %x) {
  %r = sext i4 %x to i8
  ret i8 %r
}

; fptoui
define i8 @f(half %x) {
  %r = fptoui half %x to i8
  ret i8 %r
}

; fptosi
define i8 @f(half %x) {
  %r = fptosi half %x to i8
  ret i8 %r
}

; uitofp
define half @f(i8 %x) {
  %r = uitofp i8 %x to half
  ret half %r
}

; sitofp
define half @f(i8 %x) {
  %r = sitofp i8 %x to half
  ret half %r
}

; fptrunc
define half @f(float %x) {
  %r = fptrunc float %x to half
  ret half %r
}

; fpext
define float @f(half %x) {
  %r = fpext half %x to float
  ret float %r
}

; ptrtoint
define i64 @f(ptr %x) {
  %r = ptrtoint ptr %x to i64
  ret i64 %r
}

; ptrtoaddr
define i64 @f(ptr %x) {
  %r = ptrtoaddr ptr %x to i64
  ret i64 %r
}

; inttoptr
define ptr @f(i64 %x) {
  %r = inttoptr i64 %x to ptr
  ret ptr %r
}

; bitcast
define i16 @f(half %x) {
  %r = bitcast half %x to i16
  ret i16 %r
}

; addrspacecast
define ptr addrspace(1) @f(ptr %x) {
  %r = addrspacecast ptr %x to ptr addrspace(1)
  ret ptr addrspace(1) %r
}

; select
define half @f(i1 %c, half %x, half %y) {
  %r = select i1 %c, half %x, half %y
  ret half %r
}

; freeze
define i4 @f(i4 %x) {
  %r = freeze i4 %x
  ret i4 %r
}

; extractelement
define i4 @f(<2 x i4> %x) {
  %r = extractelement <2 x i4> %x, i8 1
  ret i4 %r
}

; insertelement
define <2 x i4> @f(<2 x i4> %x, i4 %y) {
  %r = insertelement <2 x i4> %x, i4 %y, i8 1
  ret <2 x i4> %r
}

; shufflevector
define <2 x i4> @f(<2 x i4> %x, <2 x i4> %y) {
  %r = shufflevector <2 x i4> %x, <2 x i4> %y, <2 x i32> <i32 1, i32 2>
  ret <2 x i4> %r
}

; extractvalue
define i4 @f([2 x i4] %x) {
  %r = extractvalue [2 x i4] %x, 1
  ret i4 %r
}

; insertvalue
define [2 x i4] @f([2 x i4] %x, i4 %y) {
  %r = insertvalue [2 x i4] %x, i4 %y, 1
  ret [2 x i4] %r
}

; getelementptr
define ptr @f(ptr %p, i64 %i) {
  %r = getelementptr [3 x i16], ptr %p, i64 %i, i64 1
  ret ptr %r
}

; constant_expression
@v = external global [8 x i8]
define ptr @f() {
  ret ptr getelementptr inrange(-2, 4) (i8, ptr @v, i64 2)
}

; alloca
declare void @g(ptr)
define void @f() {
  %a = alloca i16, i32 2, align 4
  call void @g(ptr %a)
  ret void
}

; load
define ptr @f(ptr %p) {
  %r = load ptr, ptr %p, align 4 ; all
  ret ptr %r
}

; load_range
define i8 @f(ptr %p) {
  %r = load i8, ptr %p, align 1, !range !{i8 2, i8 6}
  ret i8 %r
}

; load_float
define half @f(ptr %p) {
  %r = load half, ptr %p, align 2, !nofpclass !{i32 3}
  ret half %r
}

; store
define void @f(ptr %p, ptr %q) {
  store ptr %q, ptr %p, align 4 ; all
  ret void
}

; volatile_load
define i16 @f(ptr %p) {
  %r = load volatile i16, ptr %p, align 2
  ret i16 %r
}

; volatile_store
define void @f(ptr %p, i16 %x) {
  store volatile i16 %x, ptr %p, align 2
  ret void
}

; atomic_load
define ptr @f(ptr %p) {
  %r = load atomic ptr, ptr %p acquire, align 8 ; all
  ret ptr %r
}

; atomic_store
define void @f(ptr %p, i16 %x) {
  store atomic i16 %x, ptr %p syncscope("a") release, align 2
  ret void
}

; fence
define void @f() {
  fence acq_rel
  ret void
}

; cmpxchg
define { i8, i1 } @f(ptr %p, i8 %x, i8 %y) {
  %r = cmpxchg ptr %p, i8 %x, i8 %y seq_cst monotonic, align 2
  ret { i8, i1 } %r
}

; atomicrmw
define i8 @f(ptr %p, i8 %x) {
  %r = atomicrmw add ptr %p, i8 %x monotonic, align 2
  ret i8 %r
}

; va_arg
define i32 @f(ptr %p) {
  %r = va_arg ptr %p, i32
  ret i32 %r
}

; phi
define half @f(i1 %c, half %x, half %y) {
entry:
  br i1 %c, label %a, label %b ; all
a:
  br label %b
b:
  %r = phi half [ %x, %entry ], [ %y, %a ]
  ret half %r
}

; switch
define i4 @f(i4 %x) {
  switch i4 %x, label %a [ i4 1, label %b i4 4, label %c ]
a:
  ret i4 7
b:
  ret i4 3
c:
  unreachable
}

; loop
define void @f(i1 %c) {
  br label %a
a:
  br i1 %c, label %a, label %b, !llvm.loop !0
b:
  ret void
}
!0 = distinct !{!0, !{!"llvm.loop.mustprogress"}}

; indirectbr
define void @f(ptr %p) {
  indirectbr ptr %p, [label %a]
a:
  ret void
}

; callbr
define void @f() {
  callbr void asm "", "!i"() to label %a [label %b]
a:
  ret void
b:
  unreachable
}

; invoke
declare void @g()
declare i32 @p(...)
@v = external global i8
@w = external global i8
define void @f() personality ptr @p {
  invoke void @g() to label %a unwind label %b
a:
  ret void
b:
  %e = landingpad ptr catch ptr @v filter [1 x ptr] [ptr @w] ; all
  resume ptr %e
}

; catchswitch
declare void @g()
declare i32 @p(...)
define void @f() personality ptr @p {
  invoke void @g() to label %a unwind label %b
a:
  ret void
b:
  %s = catchswitch within none [label %c] unwind label %d
c:
  %t = catchpad within %s []
  catchret from %t to label %a
d:
  %u = cleanuppad within none []
  cleanupret from %u unwind to caller
}

; definition
declare ptr @g(ptr)
define ptr @f(ptr %p) { ; all
  %r = call ptr @g(ptr %p)
  ret ptr %r
}

; definition_that_writes
define void @f(ptr %p) { ; all
  store i8 1, ptr %p, align 1
  ret void
}

; definition_of_numbers
define i8 @f(i8 %x, half %y) { ; all
  %i = bitcast half %y to i16
  %j = trunc i16 %i to i8
  %r = xor i8 %x, %j
  ret i8 %r
}

; placed_definition
define void @f() "key"="value" section "a" align 8 !type !{i64 1, !"a"} !type !{i64 8, !"b"} {
  ret void
}

; call
declare ptr @g(ptr, i8)
define ptr @f(ptr %p, i8 %x) {
  %r = call ptr @g(ptr %p, i8 %x) ; all
  ret ptr %r
}

; pure_call
declare half @g(half) memory(none) nounwind willreturn
define half @f(half %x) {
  %r = call half @g(half %x) ; all
  ret half %r
}

; indirect_call
define void @f(ptr %p, i8 %x) {
  call fastcc void (i8, ...) %p(i8 signext %x, i8 2) "key"="value"
  ret void
}

; byval
declare void @g(ptr)
define void @f(ptr %p) {
  call void @g(ptr byval(i16) align 2 %p)
  ret void
}

; promises
declare void @g(ptr)
define void @f(ptr %p) {
  call void @g(ptr captures(address) dereferenceable(4) initializes((0, 2)) %p) memory(argmem: write)
  ret void
}

; assembly
define i8 @f(i8 %x) {
  %r = call i8 asm sideeffect "a", "=r,r"(i8 %x)
  ret i8 %r
}

; bundle
declare void @g(ptr)
define void @f(ptr %p) {
  call void @g(ptr %p) [ "deopt"(i8 1) ]
  ret void
}

; library
declare i32 @abs(i32)
define i32 @f(i32 %x) {
  %r = call i32 @abs(i32 %x) ; all
  ret i32 %r
}

; library_memory
declare ptr @memmove(ptr, ptr, i64)
define ptr @f(ptr %p, ptr %q) {
  %r = call ptr @memmove(ptr %p, ptr %q, i64 2)
  ret ptr %r
}

; library_float
declare float @fabsf(float)
define float @f(float %x) {
  %r = call float @fabsf(float %x)
  ret float %r
}

; malloc
declare ptr @malloc(i64)
define ptr @f() {
  %r = call ptr @malloc(i64 4)
  ret ptr %r
}

; assume
define void @f(i1 %c) {
  call void @llvm.assume(i1 %c)
  ret void
}

; assume_align
define void @f(ptr %p) {
  call void @llvm.assume(i1 true) [ "align"(ptr %p, i64 4, i64 1) ]
  ret void
}

; assume_nonnull
define void @f(ptr %p) {
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p) ]
  ret void
}

; assume_dereferenceable
define void @f(ptr %p) {
  call void @llvm.assume(i1 true) [ "dereferenceable"(ptr %p, i64 4) ]
  ret void
}

; assume_separate_storage
define void @f(ptr %p, ptr %q) {
  call void @llvm.assume(i1 true) [ "separate_storage"(ptr %p, ptr %q) ]
  ret void
}

; smax
define i4 @f(i4 %x, i4 %y) {
  %r = call i4 @llvm.smax(i4 %x, i4 %y)
  ret i4 %r
}

; abs
define i4 @f(i4 %x) {
  %r = call i4 @llvm.abs(i4 %x, i1 false)
  ret i4 %r
}

; ctlz
define i4 @f(i4 %x) {
  %r = call i4 @llvm.ctlz(i4 %x, i1 false)
  ret i4 %r
}

; bswap
define i16 @f(i16 %x) {
  %r = call i16 @llvm.bswap(i16 %x)
  ret i16 %r
}

; fshl
define i4 @f(i4 %x, i4 %y) {
  %r = call i4 @llvm.fshl(i4 %x, i4 %y, i4 1)
  ret i4 %r
}

; scmp
define i2 @f(i4 %x, i4 %y) {
  %r = call i2 @llvm.scmp(i4 %x, i4 %y)
  ret i2 %r
}

; sadd.with.overflow
define { i4, i1 } @f(i4 %x, i4 %y) {
  %r = call { i4, i1 } @llvm.sadd.with.overflow(i4 %x, i4 %y)
  ret { i4, i1 } %r
}

; sadd.sat
define i4 @f(i4 %x, i4 %y) {
  %r = call i4 @llvm.sadd.sat(i4 %x, i4 %y)
  ret i4 %r
}

; smul.fix
define i4 @f(i4 %x, i4 %y) {
  %r = call i4 @llvm.smul.fix(i4 %x, i4 %y, i32 1)
  ret i4 %r
}

; fabs
define half @f(half %x) {
  %r = call half @llvm.fabs(half %x)
  ret half %r
}

; sqrt
define half @f(half %x) {
  %r = call half @llvm.sqrt(half %x)
  ret half %r
}

; floor
define half @f(half %x) {
  %r = call half @llvm.floor(half %x)
  ret half %r
}

; sin
define half @f(half %x) {
  %r = call half @llvm.sin(half %x)
  ret half %r
}

; canonicalize
define half @f(half %x) {
  %r = call half @llvm.canonicalize(half %x)
  ret half %r
}

; arithmetic.fence
define half @f(half %x) {
  %r = call half @llvm.arithmetic.fence(half %x)
  ret half %r
}

; copysign
define half @f(half %x, half %y) {
  %r = call half @llvm.copysign(half %x, half %y)
  ret half %r
}

; minnum
define half @f(half %x, half %y) {
  %r = call half @llvm.minnum(half %x, half %y)
  ret half %r
}

; fmuladd
define half @f(half %x, half %y) {
  %r = call half @llvm.fmuladd(half %x, half %y, half 1.0)
  ret half %r
}

; ldexp
define half @f(half %x, i32 %y) {
  %r = call half @llvm.ldexp(half %x, i32 %y)
  ret half %r
}

; is.fpclass
define i1 @f(half %x) {
  %r = call i1 @llvm.is.fpclass(half %x, i32 4)
  ret i1 %r
}

; fptosi.sat
define i4 @f(half %x) {
  %r = call i4 @llvm.fptosi.sat(half %x)
  ret i4 %r
}

; lround
define i32 @f(float %x) {
  %r = call i32 @llvm.lround(float %x)
  ret i32 %r
}

; vector.reduce.add
define i4 @f(<2 x i4> %x) {
  %r = call i4 @llvm.vector.reduce.add(<2 x i4> %x)
  ret i4 %r
}

; vector.reduce.fmax
define half @f(<2 x half> %x) {
  %r = call half @llvm.vector.reduce.fmax(<2 x half> %x)
  ret half %r
}

; vector.reduce.fadd
define half @f(half %y, <2 x half> %x) {
  %r = call half @llvm.vector.reduce.fadd(half %y, <2 x half> %x)
  ret half %r
}

; ptrmask
define ptr @f(ptr %p, i64 %x) {
  %r = call ptr @llvm.ptrmask(ptr %p, i64 %x)
  ret ptr %r
}

; expect
define i4 @f(i4 %x) {
  %r = call i4 @llvm.expect(i4 %x, i4 1)
  ret i4 %r
}

; memset
define void @f(ptr %p, i8 %x) {
  call void @llvm.memset(ptr %p, i8 %x, i64 2, i1 false)
  ret void
}

; memcpy
define void @f(ptr %p, ptr %q) {
  call void @llvm.memcpy(ptr %p, ptr %q, i64 2, i1 false) ; all
  ret void
}

; masked.load
define <2 x half> @f(ptr %p, <2 x i1> %m, <2 x half> %x) {
  %r = call <2 x half> @llvm.masked.load(ptr %p, <2 x i1> %m, <2 x half> %x)
  ret <2 x half> %r
}

; masked.store
define void @f(<2 x i8> %x, ptr %p, <2 x i1> %m) {
  call void @llvm.masked.store(<2 x i8> %x, ptr %p, <2 x i1> %m)
  ret void
}

; masked.gather
define <2 x half> @f(<2 x ptr> %p, <2 x i1> %m, <2 x half> %x) {
  %r = call <2 x half> @llvm.masked.gather(<2 x ptr> %p, <2 x i1> %m, <2 x half> %x)
  ret <2 x half> %r
}

; x86.sse2.psrli.w
define <8 x i16> @f(<8 x i16> %x) {
  %r = call <8 x i16> @llvm.x86.sse2.psrli.w(<8 x i16> %x, i32 2)
  ret <8 x i16> %r
}

; ubsantrap
define void @f() {
  call void @llvm.ubsantrap(i8 2)
  ret void
}

; objectsize
define i64 @f(ptr %p) {
  %r = call i64 @llvm.objectsize(ptr %p, i1 false, i1 false, i1 false)
  ret i64 %r
}

; type.test
define i1 @f(ptr %p) {
  %r = call i1 @llvm.type.test(ptr %p, metadata !{!"a"})
  ret i1 %r
}

; read_register
define i64 @f() {
  %r = call i64 @llvm.read_register(metadata !{!"a"})
  ret i64 %r
}

; fptrunc.round
define half @f(float %x) {
  %r = call half @llvm.fptrunc.round(float %x, metadata !"round.upward")
  ret half %r
}

; lifetime
declare void @g(ptr)
define void @f() {
  %a = alloca i8, align 1
  call void @llvm.lifetime.start(ptr %a)
  call void @g(ptr %a)
  call void @llvm.lifetime.end(ptr %a)
  ret void
}

; module_variable
@v = global i8 1, section "a", align 2, !type !{i64 1, !"a"} ; all

; module_declaration
declare i8 @g(ptr) ; all

; module_definition
$f = comdat any
define linkonce_odr void @f() comdat {
  ret void
}

; module_lines
target triple = "x86_64-unknown-linux-gnu"
module asm "nop"
%pair = type { i8, i32 }
@v = external global %pair
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"a", i32 4}
