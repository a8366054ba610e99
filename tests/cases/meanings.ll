; Pairs of functions: @NAME.src, and for it each @NAME.RESULT.WHAT, where RESULT is what validating
; must give. They have no loops, so each tests a meaning and not the search.
target datalayout = "e-m:e-i64:64-n8:16:32:64-S128"

@cell = global i32 0
@table = constant [4 x i16] [i16 3, i16 1, i16 4, i16 1]
@text = constant [4 x i8] c"abc\00"

declare void @touch(ptr)
declare void @borrow(ptr captures(none))
declare void @effect(i32)
declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @reads(ptr) nounwind willreturn memory(argmem: read)
declare void @stop() noreturn nounwind
declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @strlen(ptr)
declare i32 @personality(...)

define i32 @multiply.src(i32 %x) {
  %r = mul nsw i32 %x, -2147483648
  ret i32 %r
}
define i32 @multiply.proved.flag_dropped(i32 %x) {
  %r = shl i32 %x, 31
  ret i32 %r
}
define i32 @multiply.wrong.flag_kept(i32 %x) {
  %r = shl nsw i32 %x, 31
  ret i32 %r
}

define i1 @select.src(i1 %a, i1 %b) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}
define i1 @select.wrong.and(i1 %a, i1 %b) {
  %r = and i1 %a, %b
  ret i1 %r
}
define i1 @select.proved.frozen_and(i1 %a, i1 %b) {
  %f = freeze i1 %b
  %r = and i1 %a, %f
  ret i1 %r
}

define i8 @freeze.src(i8 %x) {
  %f = freeze i8 %x
  %r = and i8 %f, 6
  ret i8 %r
}
define i8 @freeze.wrong.dropped(i8 %x) {
  %r = and i8 %x, 6
  ret i8 %r
}
define i8 @freeze.wrong.moved_down(i8 %x) {
  %a = and i8 %x, 6
  %r = freeze i8 %a
  ret i8 %r
}

define i8 @undef.src(i1 %c, i8 noundef %x) {
  %r = select i1 %c, i8 %x, i8 undef
  ret i8 %r
}
define i8 @undef.proved.picked(i1 %c, i8 noundef %x) {
  ret i8 %x
}
define i8 @undef.wrong.poison(i1 %c, i8 noundef %x) {
  %r = select i1 %c, i8 %x, i8 poison
  ret i8 %r
}

define i8 @twice.src() {
  %r = mul i8 undef, 2
  ret i8 %r
}
define i8 @twice.wrong.two_uses() {
  %u = xor i8 undef, 1
  %r = add i8 %u, %u
  ret i8 %r
}

define float @zero.src(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}
define float @zero.wrong.dropped(float %x) {
  ret float %x
}

define half @order.src(half %x, half %y, half %z) {
  %s = fadd reassoc nsz half %x, %y
  %r = fadd reassoc nsz half %s, %z
  ret half %r
}
define half @order.unknown.reassociated(half %x, half %y, half %z) {
  %s = fadd reassoc nsz half %y, %z
  %r = fadd reassoc nsz half %x, %s
  ret half %r
}

define i32 @lanes.src(<2 x i16> %v) {
  %low = extractelement <2 x i16> %v, i32 0
  %r = zext i16 %low to i32
  ret i32 %r
}
define i32 @lanes.wrong.other_lane_is_poison(<2 x i16> %v) {
  %all = bitcast <2 x i16> %v to i32
  %r = and i32 %all, 65535
  ret i32 %r
}

define i32 @forward.src(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i16 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @forward.wrong.may_alias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  store i16 2, ptr %q
  ret i32 1
}
define i32 @forward.wrong.more_aligned(ptr %p, ptr %q) {
  store i32 1, ptr %p, align 8
  store i16 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @forward.wrong.tags_added(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i16 2, ptr %q, !tbaa !5
  %r = load i32, ptr %p, !tbaa !3
  ret i32 %r
}

define i32 @variable.src(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr @cell
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @variable.wrong.may_be_pointed_to(ptr %p) {
  store i32 1, ptr %p
  store i32 2, ptr @cell
  ret i32 1
}

define float @convert.src(i8 range(i8 0, 100) %x) {
  %r = sitofp i8 %x to float
  ret float %r
}
define float @convert.proved.not_negative(i8 range(i8 0, 100) %x) {
  %r = uitofp nneg i8 %x to float
  ret float %r
}

define void @pointer.src(ptr %p) {
  %v = load ptr, ptr %p
  store ptr %v, ptr %p
  ret void
}
define void @pointer.proved.not_stored_back(ptr %p) {
  ret void
}
define void @pointer.unknown.copied_as_a_number(ptr %p) {
  %v = load i64, ptr %p
  store i64 %v, ptr %p
  ret void
}

define i32 @typed.src(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !3
  store i16 2, ptr %q, !tbaa !5
  %r = load i32, ptr %p, !tbaa !3
  ret i32 %r
}
define i32 @typed.proved.forwarded_and_swapped(ptr %p, ptr %q) {
  store i16 2, ptr %q, !tbaa !5
  store i32 1, ptr %p, !tbaa !3
  ret i32 1
}

define i32 @tagged.src(i1 %c, ptr %p) {
  store i16 2, ptr %p, !tbaa !5
  br i1 %c, label %then, label %else
then:
  %r = load i32, ptr @cell, !tbaa !3
  ret i32 %r
else:
  ret i32 0
}
define i32 @tagged.proved.hoisted_with_its_tag(i1 %c, ptr %p) {
  %r = load i32, ptr @cell, !tbaa !3
  store i16 2, ptr %p, !tbaa !5
  %s = select i1 %c, i32 %r, i32 0
  ret i32 %s
}

define i32 @restrict.src(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  %r = load i32, ptr %p
  ret i32 %r
}
define i32 @restrict.proved.forwarded(ptr noalias %p, ptr %q) {
  store i32 1, ptr %p
  store i32 2, ptr %q
  ret i32 1
}
define i32 @restrict.wrong.store_dropped(ptr noalias %p, ptr %q) {
  store i32 2, ptr %q
  ret i32 1
}

define i32 @guarded.src(i1 %c, ptr %p, ptr dereferenceable(4) align 4 %q) {
  br i1 %c, label %then, label %else
then:
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %r = add i32 %a, %b
  ret i32 %r
else:
  ret i32 0
}
define i32 @guarded.proved.safe_load_hoisted(i1 %c, ptr %p, ptr dereferenceable(4) align 4 %q) {
  %b = load i32, ptr %q
  br i1 %c, label %then, label %else
then:
  %a = load i32, ptr %p
  %r = add i32 %a, %b
  ret i32 %r
else:
  ret i32 0
}
define i32 @guarded.wrong.both_hoisted(i1 %c, ptr %p, ptr dereferenceable(4) align 4 %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %s = add i32 %a, %b
  %r = select i1 %c, i32 %s, i32 0
  ret i32 %r
}

define i32 @escaped.src() {
  %kept = alloca i32
  %lent = alloca i32
  call void @touch(ptr %kept)
  call void @borrow(ptr %lent)
  store i32 1, ptr %kept
  store i32 2, ptr %lent
  call void @effect(i32 0)
  %a = load i32, ptr %kept
  %b = load i32, ptr %lent
  %r = add i32 %a, %b
  ret i32 %r
}
define i32 @escaped.proved.lent_one_forwarded() {
  %kept = alloca i32
  %lent = alloca i32
  call void @touch(ptr %kept)
  call void @borrow(ptr %lent)
  store i32 1, ptr %kept
  call void @effect(i32 0)
  %a = load i32, ptr %kept
  %r = add i32 %a, 2
  ret i32 %r
}
define i32 @escaped.wrong.both_forwarded() {
  %kept = alloca i32
  %lent = alloca i32
  call void @touch(ptr %kept)
  call void @borrow(ptr %lent)
  store i32 1, ptr %kept
  call void @effect(i32 0)
  ret i32 3
}

define i8 @bytes.src(i32 noundef %x) {
  %from = alloca i32
  %to = alloca [8 x i8]
  store i32 %x, ptr %from
  call void @llvm.memset.p0.i64(ptr %to, i8 7, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 2, i1 false)
  %at = getelementptr inbounds i8, ptr %to, i64 1
  %r = load i8, ptr %at
  ret i8 %r
}
define i8 @bytes.proved.second_byte(i32 noundef %x) {
  %s = lshr i32 %x, 8
  %r = trunc i32 %s to i8
  ret i8 %r
}
define i8 @bytes.wrong.copy_missed(i32 noundef %x) {
  ret i8 7
}

define i16 @constant.src(i64 %i) {
  %at = getelementptr inbounds [4 x i16], ptr @table, i64 0, i64 %i
  %v = load i16, ptr %at
  %n = call i64 @strlen(ptr @text)
  %t = trunc i64 %n to i16
  %r = udiv i16 %v, %t
  ret i16 %r
}
define i16 @constant.proved.by_parity(i64 %i) {
  %t = trunc i64 %i to i16
  %odd = and i16 %t, 1
  %r = xor i16 %odd, 1
  ret i16 %r
}

define i32 @lifetime.src() {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @touch(ptr %slot)
  %r = load i32, ptr %slot
  call void @llvm.lifetime.end.p0(ptr %slot)
  ret i32 %r
}
define i32 @lifetime.wrong.load_sunk() {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  call void @touch(ptr %slot)
  call void @llvm.lifetime.end.p0(ptr %slot)
  %r = load i32, ptr %slot
  ret i32 %r
}

define i32 @freed.src(ptr %p) {
  %r = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %r
}
define i32 @freed.wrong.load_sunk(ptr %p) {
  call void @free(ptr %p)
  %r = load i32, ptr %p
  ret i32 %r
}

define i32 @calls.src(i32 noundef %x, i32 noundef %y) {
  store i32 1, ptr @cell
  call void @effect(i32 %x)
  store i32 2, ptr @cell
  %a = call i32 @pure(i32 %x)
  %b = call i32 @pure(i32 %x)
  %s = add i32 %a, %b
  %r = udiv i32 %s, %y
  ret i32 %r
}
define i32 @calls.proved.pure_call_shared(i32 noundef %x, i32 noundef %y) {
  store i32 1, ptr @cell
  call void @effect(i32 %x)
  %a = call i32 @pure(i32 %x)
  store i32 2, ptr @cell
  %s = shl i32 %a, 1
  %r = udiv i32 %s, %y
  ret i32 %r
}
define i32 @calls.wrong.store_before_call_dropped(i32 noundef %x, i32 noundef %y) {
  call void @effect(i32 %x)
  store i32 2, ptr @cell
  %a = call i32 @pure(i32 %x)
  %s = shl i32 %a, 1
  %r = udiv i32 %s, %y
  ret i32 %r
}
define i32 @calls.wrong.division_hoisted(i32 noundef %x, i32 noundef %y) {
  store i32 1, ptr @cell
  %early = udiv i32 1, %y
  call void @effect(i32 %x)
  store i32 2, ptr @cell
  %a = call i32 @pure(i32 %x)
  %s = shl i32 %a, 1
  %r = udiv i32 %s, %y
  ret i32 %r
}

define i32 @reading.src(ptr noundef %p) {
  %a = call i32 @reads(ptr %p)
  store i32 5, ptr %p
  %b = call i32 @reads(ptr %p)
  %r = sub i32 %a, %b
  ret i32 %r
}
define i32 @reading.wrong.shared_across_a_store(ptr noundef %p) {
  store i32 5, ptr %p
  ret i32 0
}

define void @ending.src() {
  call void @stop()
  ret void
}
define void @ending.proved.unreachable_after() {
  call void @stop()
  unreachable
}
define void @ending.wrong.unreachable_instead() {
  unreachable
}

define i32 @volatile.src(ptr %p) {
  store volatile i32 1, ptr %p
  store volatile i32 2, ptr %p
  ret i32 0
}
define i32 @volatile.wrong.first_dropped(ptr %p) {
  store volatile i32 2, ptr %p
  ret i32 0
}

define i32 @throwing.src() personality ptr @personality {
  invoke void @effect(i32 1) to label %fine unwind label %caught
fine:
  ret i32 0
caught:
  %error = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}
define i32 @throwing.proved.merged() personality ptr @personality {
  invoke void @effect(i32 1) to label %end unwind label %caught
caught:
  %error = landingpad { ptr, i32 } catch ptr null
  br label %end
end:
  %r = phi i32 [ 0, %0 ], [ 1, %caught ]
  ret i32 %r
}
define i32 @throwing.wrong.handler_lost() personality ptr @personality {
  invoke void @effect(i32 1) to label %fine unwind label %caught
fine:
  ret i32 0
caught:
  %error = landingpad { ptr, i32 } catch ptr null
  ret i32 0
}

define i32 @promise.src(ptr %p) {
  %r = load i32, ptr %p, !range !6
  store i32 %r, ptr @cell
  ret i32 %r
}
define range(i32 0, 10) i32 @promise.proved.inferred(ptr readonly captures(none) %p) nounwind {
  %r = load i32, ptr %p, !range !6
  store i32 %r, ptr @cell
  ret i32 %r
}
define range(i32 0, 9) i32 @promise.wrong.range_too_small(ptr %p) {
  %r = load i32, ptr %p, !range !6
  store i32 %r, ptr @cell
  ret i32 %r
}
define i32 @promise.wrong.only_reads(ptr %p) memory(read) {
  %r = load i32, ptr %p, !range !6
  store i32 %r, ptr @cell
  ret i32 %r
}
define i32 @promise.unknown.strange_metadata(ptr %p) {
  %r = load i32, ptr %p, !range !6, !strange !6
  store i32 %r, ptr @cell
  ret i32 %r
}

define i1 @address.src(ptr %p) {
  %slot = alloca i8
  %r = icmp ult ptr %slot, %p
  ret i1 %r
}
define i1 @address.unknown.source_may_choose(ptr %p) {
  %r = icmp ugt ptr %p, inttoptr (i64 1 to ptr)
  ret i1 %r
}

!0 = !{!"root"}
!1 = !{!"omnipotent char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!2, !2, i64 0}
!4 = !{!"short", !1, i64 0}
!5 = !{!4, !4, i64 0}
!6 = !{i32 0, i32 10}
