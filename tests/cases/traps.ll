; Pairs of functions on which a validator easily errs: @NAME.src, and either @NAME.right or
; @NAME.wrong, which says what it truly is. The verdict on either may be unknown.

@pointer = global ptr null
declare void @anything()
declare void @touch(ptr)
declare void @keep(ptr readonly)
declare void @spin() memory(none) nounwind
declare dereferenceable(4) ptr @reference()
define i8 @one() {
  store i32 1, ptr @number
  ret i8 1
}
declare void @show(i1) nounwind willreturn
declare void @look(ptr captures(address))
declare noalias ptr @malloc(i64)
declare i32 @puts(ptr)
declare i32 @peek() memory(read) nounwind willreturn
declare void @take_copy(ptr byval(i64) align 8)
declare void @show_address(i64)
declare i32 @read_from(ptr) memory(argmem: read) nounwind willreturn
declare double @curve(double)
@byte = global i8 0
@hollow = constant i8 undef
declare i32 @glance() memory(read) nounwind willreturn speculatable

define i8 @divisor_may_be_undef.src(i1 noundef %c) {
  ret i8 0
}
define i8 @divisor_may_be_undef.wrong(i1 noundef %c) {
  %u = select i1 %c, i8 undef, i8 3
  %d = udiv i8 1, %u
  ret i8 0
}

define i8 @shift_may_be_by_undef.src(i1 noundef %c) {
  ret i8 undef
}
define i8 @shift_may_be_by_undef.wrong(i1 noundef %c) {
  %u = select i1 %c, i8 undef, i8 3
  %d = shl i8 1, %u
  ret i8 %d
}

define i8 @undef_does_not_cancel.src() {
  ret i8 0
}
define i8 @undef_does_not_cancel.wrong() {
  %t = and i8 undef, 1
  %z = xor i8 %t, %t
  %o = xor i8 %z, 1
  %d = udiv i8 1, %o
  ret i8 0
}

define void @volatile_store_to_null.src() {
  store volatile i8 0, ptr null
  ret void
}
define void @volatile_store_to_null.wrong() {
  ret void
}

define i8 @volatile_shows_no_object.src(ptr %p) {
  %v = load volatile i8, ptr %p
  ret i8 %v
}
define i8 @volatile_shows_no_object.wrong(ptr %p) {
  %v = load volatile i8, ptr %p
  %w = load i8, ptr %p
  ret i8 %v
}

define i1 @volatile_may_be_at_null.src(ptr %p) {
  %v = load volatile i8, ptr %p
  %c = icmp eq ptr %p, null
  ret i1 %c
}
define i1 @volatile_may_be_at_null.wrong(ptr %p) {
  %v = load volatile i8, ptr %p
  ret i1 false
}

define void @callee_writes_through_a_stored_pointer.src(ptr %p) {
  store ptr %p, ptr @pointer
  call void @anything()
  ret void
}
define void @callee_writes_through_a_stored_pointer.wrong(ptr readonly %p) {
  store ptr %p, ptr @pointer
  call void @anything()
  ret void
}

define void @callee_writes_through_a_kept_pointer.src(ptr %p) {
  call void @keep(ptr %p)
  call void @anything()
  ret void
}
define void @callee_writes_through_a_kept_pointer.wrong(ptr readonly %p) {
  call void @keep(ptr %p)
  call void @anything()
  ret void
}

define void @callee_makes_no_progress.src() {
  call void @spin()
  ret void
}
define void @callee_makes_no_progress.wrong() mustprogress {
  call void @spin()
  ret void
}

define i1 @loaded_null_is_valid.src(ptr %p) null_pointer_is_valid {
  %q = load ptr, ptr %p
  %v = load i8, ptr %q
  %c = icmp eq ptr %q, null
  ret i1 %c
}
define i1 @loaded_null_is_valid.wrong(ptr %p) null_pointer_is_valid {
  ret i1 false
}

define i8 @slot_has_one_poison_byte.src(i8 noundef %n) {
e:
  %a = alloca i16
  store i16 1792, ptr %a
  store i8 poison, ptr %a
  br label %l
l:
  %i = phi i8 [0,%e],[%j,%b]
  %v = load i16, ptr %a
  %c = icmp eq i8 %i, %n
  br i1 %c, label %x, label %b
b:
  store i16 0, ptr %a
  %j = add i8 %i, 1
  br label %l
x:
  %h = getelementptr i8, ptr %a, i64 1
  %r = load i8, ptr %h
  ret i8 %r
}
define i8 @slot_has_one_poison_byte.wrong(i8 noundef %n) {
e:
  br label %l
l:
  %i = phi i8 [0,%e],[%j,%b]
  %a.0 = phi i16 [0,%e],[0,%b]
  %c = icmp eq i8 %i, %n
  br i1 %c, label %x, label %b
b:
  %j = add i8 %i, 1
  br label %l
x:
  %s = lshr i16 %a.0, 8
  %r = trunc i16 %s to i8
  ret i8 %r
}

define i1 @slots_come_to_share_an_address.src() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  %c = icmp eq ptr %a, %b
  ret i1 %c
}
define i1 @slots_come_to_share_an_address.wrong() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
  call void @llvm.lifetime.start.p0(ptr %a)
  %c = icmp eq ptr %a, %b
  ret i1 %c
}

define float @argument_may_be_nan.src(float %x, ptr %f) {
  %r = call nofpclass(nan) float %f(float %x)
  ret float %r
}
define float @argument_may_be_nan.wrong(float %x, ptr %f) {
  %r = call nnan nofpclass(nan) float %f(float %x)
  ret float %r
}

define i1 @order_with_null_captures.src(ptr %p) {
  %q = getelementptr i8, ptr %p, i64 0
  %c = icmp slt ptr %q, null
  ret i1 %c
}
define i1 @order_with_null_captures.wrong(ptr captures(address_is_null) %p) {
  %q = getelementptr i8, ptr %p, i64 0
  %c = icmp slt ptr %q, null
  ret i1 %c
}

define i1 @moved_pointer_is_compared_with_null.src(ptr %p, i64 %k) {
  %q = getelementptr i8, ptr %p, i64 %k
  %c = icmp eq ptr %q, null
  ret i1 %c
}
define i1 @moved_pointer_is_compared_with_null.wrong(ptr captures(address_is_null) %p, i64 %k) {
  %q = getelementptr i8, ptr %p, i64 %k
  %c = icmp eq ptr %q, null
  ret i1 %c
}

define ptr @all_of_a_pointer_is_returned.src(ptr %p) {
  ret ptr %p
}
define ptr @all_of_a_pointer_is_returned.wrong(ptr captures(ret: read_provenance) %p) {
  ret ptr %p
}

define void @all_of_a_pointer_is_stored.src(ptr %p) {
  store ptr %p, ptr @pointer
  ret void
}
define void @all_of_a_pointer_is_stored.wrong(ptr captures(read_provenance) %p) {
  store ptr %p, ptr @pointer
  ret void
}

define i1 @source_promises_less.src(ptr captures(address) %p) {
  call void @touch(ptr %p)
  %c = icmp ult ptr %p, @byte
  ret i1 %c
}
define i1 @source_promises_less.wrong(ptr captures(none) %p) {
  call void @touch(ptr %p)
  %c = icmp ult ptr %p, @byte
  ret i1 %c
}

define void @volatile_memset_synchronises.src(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 true)
  ret void
}
define void @volatile_memset_synchronises.wrong(ptr %p) nosync {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 true)
  ret void
}

define void @base_differs_in_later_turns.src(ptr noundef %p, ptr noundef %q, i8 noundef %n) {
e:
  %z = icmp eq ptr %p, null
  br label %h
h:
  %i = phi i8 [0,%e],[%j,%k]
  %b = phi ptr [%p,%e],[%q,%k]
  %g = getelementptr inbounds i8, ptr %b, i64 1
  %c = icmp eq i8 %i, %n
  br i1 %c, label %x, label %l
l:
  %d = icmp eq i8 %i, 7
  br i1 %d, label %t, label %k
t:
  %v = load i8, ptr %g
  call void @show(i1 %z)
  br label %k
k:
  %j = add i8 %i, 1
  br label %h
x:
  ret void
}
define void @base_differs_in_later_turns.wrong(ptr noundef %p, ptr noundef %q, i8 noundef %n) {
e:
  %c0 = icmp eq i8 0, %n
  br i1 %c0, label %x, label %l
l:
  %i = phi i8 [0,%e],[%j,%k]
  %d = icmp eq i8 %i, 7
  br i1 %d, label %t, label %k
t:
  call void @show(i1 false)
  br label %k
k:
  %j = add i8 %i, 1
  %c = icmp eq i8 %j, %n
  br i1 %c, label %x, label %l
x:
  ret void
}

define void @store_excludes_its_own_scope.src(i8 noundef %n) {
e:
  %a = alloca i8
  br label %l
l:
  %i = phi i8 [0,%e],[%j,%l]
  store i8 1, ptr %a
  %j = add i8 %i, 1
  %c = icmp ne i8 %j, %n
  br i1 %c, label %l, label %x
x:
  ret void
}
define void @store_excludes_its_own_scope.wrong(i8 noundef %n) {
e:
  %a = alloca i8
  br label %l
l:
  %i = phi i8 [0,%e],[%j,%l]
  store i8 1, ptr %a, !alias.scope !7, !noalias !7
  %j = add i8 %i, 1
  %c = icmp ne i8 %j, %n
  br i1 %c, label %l, label %x
x:
  ret void
}

define i8 @invariant_load_is_widened.src(ptr dereferenceable(4) %p) {
  %v = load i8, ptr %p, !invariant.load !8
  ret i8 %v
}
define i8 @invariant_load_is_widened.wrong(ptr dereferenceable(4) %p) {
  %w = load i32, ptr %p, align 1, !invariant.load !8
  %v = load i8, ptr %p
  ret i8 %v
}

define i32 @tagged_load_is_hoisted.src(i1 %c, ptr %q) {
  %p = call ptr @reference()
  store float 0.0, ptr %q, align 1, !tbaa !4
  br i1 %c, label %t, label %x
t:
  %v = load i32, ptr %p, align 1, !tbaa !3
  ret i32 %v
x:
  ret i32 0
}
define i32 @tagged_load_is_hoisted.right(i1 %c, ptr %q) {
  %p = call ptr @reference()
  store float 0.0, ptr %q, align 1, !tbaa !4
  %v = load i32, ptr %p, align 1, !tbaa !3
  br i1 %c, label %t, label %x
t:
  ret i32 %v
x:
  ret i32 0
}

define i8 @callee_has_a_body.src() {
  %r = call i8 @one()
  ret i8 %r
}
define i8 @callee_has_a_body.right() {
  %r = call i8 @one()
  ret i8 1
}

define ptr @pointer_at_zero_keeps_its_object.src(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %n = sub i64 0, %a
  %q = getelementptr i8, ptr %p, i64 %n
  ret ptr %q
}
define ptr @pointer_at_zero_keeps_its_object.wrong(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %n = sub i64 0, %a
  %q = getelementptr i8, ptr %p, i64 %n
  ret ptr null
}

define void @stored_pointer_at_zero_keeps_its_object.src(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %n = sub i64 0, %a
  %q = getelementptr i8, ptr %p, i64 %n
  store ptr %q, ptr @pointer
  ret void
}
define void @stored_pointer_at_zero_keeps_its_object.wrong(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %n = sub i64 0, %a
  %q = getelementptr i8, ptr %p, i64 %n
  store ptr null, ptr @pointer
  ret void
}

define ptr @valid_null_keeps_its_object.src(ptr %p, ptr %q) null_pointer_is_valid {
  %c = icmp eq ptr %p, null
  %d = icmp eq ptr %q, null
  %b = and i1 %c, %d
  %r = select i1 %b, ptr %q, ptr %p
  ret ptr %r
}
define ptr @valid_null_keeps_its_object.wrong(ptr %p, ptr %q) null_pointer_is_valid {
  ret ptr %p
}

define void @initialising_store_is_dropped.src(ptr initializes((0, 4)) %p) {
  store i32 poison, ptr %p
  ret void
}
define void @initialising_store_is_dropped.wrong(ptr initializes((0, 4)) %p) {
  ret void
}

define void @initialised_bytes_are_read_first.src(ptr initializes((0, 4)) %p) {
  store i32 1, ptr %p
  ret void
}
define void @initialised_bytes_are_read_first.wrong(ptr initializes((0, 4)) %p) {
  %v = load i32, ptr %p
  store i32 1, ptr %p
  ret void
}

define i8 @speculatable_comes_to_load.src(ptr dereferenceable(1) %p) speculatable {
  ret i8 0
}
define i8 @speculatable_comes_to_load.wrong(ptr dereferenceable(1) %p) speculatable {
  %v = load i8, ptr %p
  ret i8 0
}

define noalias ptr @new_object_is_let_out.src() {
  %m = call ptr @malloc(i64 4)
  store ptr poison, ptr @pointer
  ret ptr %m
}
define noalias ptr @new_object_is_let_out.wrong() {
  %m = call ptr @malloc(i64 4)
  store ptr %m, ptr @pointer
  ret ptr %m
}

define i1 @unread_noalias_may_change.src(ptr noalias dereferenceable(1) %p, ptr %q) {
  store i8 1, ptr %q
  ret i1 true
}
define i1 @unread_noalias_may_change.wrong(ptr noalias dereferenceable(1) %p, ptr %q) {
  %v = load i8, ptr %p
  store i8 1, ptr %q
  %w = load i8, ptr %p
  %c = icmp eq i8 %v, %w
  ret i1 %c
}

define i1 @lifetimes_no_longer_overlap.src() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %a)
  %c = icmp eq ptr %a, %b
  ret i1 %c
}
define i1 @lifetimes_no_longer_overlap.wrong() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  %c = icmp eq ptr %a, %b
  ret i1 %c
}

define void @callee_sees_a_shared_address.src() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @look(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @look(ptr %b)
  ret void
}
define void @callee_sees_a_shared_address.wrong() {
  %a = alloca i8
  %b = alloca i8
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @look(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @look(ptr %b)
  ret void
}

define i8 @uninitialised_slot_loses_its_freeze.src() {
  %a = alloca i8
  %v = load i8, ptr %a
  %f = freeze i8 %v
  ret i8 %f
}
define i8 @uninitialised_slot_loses_its_freeze.wrong() {
  %a = alloca i8
  %v = load i8, ptr %a
  %f = freeze i8 %v
  ret i8 %v
}

define i8 @uninitialised_slot_gains_noundef.src(i1 noundef %c) {
e:
  %a = alloca i8
  br i1 %c, label %t, label %x
t:
  store i8 1, ptr %a
  br label %x
x:
  %v = load i8, ptr %a
  ret i8 %v
}
define i8 @uninitialised_slot_gains_noundef.wrong(i1 noundef %c) {
e:
  %a = alloca i8
  br i1 %c, label %t, label %x
t:
  store i8 1, ptr %a
  br label %x
x:
  %v = load i8, ptr %a, !noundef !8
  ret i8 %v
}

define i8 @unwritten_element_loses_its_freeze.src() {
  %a = alloca [2 x i8]
  store i8 1, ptr %a
  %g = getelementptr inbounds i8, ptr %a, i64 1
  %v = load i8, ptr %g
  %f = freeze i8 %v
  ret i8 %f
}
define i8 @unwritten_element_loses_its_freeze.wrong() {
  %a = alloca [2 x i8]
  store i8 1, ptr %a
  %g = getelementptr inbounds i8, ptr %a, i64 1
  %v = load i8, ptr %g
  %f = freeze i8 %v
  ret i8 %v
}

define i8 @unwritten_field_loses_its_freeze.src() {
  %a = alloca { i8, i8 }
  store i8 1, ptr %a
  %g = getelementptr inbounds i8, ptr %a, i64 1
  %v = load i8, ptr %g
  %f = freeze i8 %v
  ret i8 %f
}
define i8 @unwritten_field_loses_its_freeze.wrong() {
  %a = alloca { i8, i8 }
  store i8 1, ptr %a
  %g = getelementptr inbounds i8, ptr %a, i64 1
  %v = load i8, ptr %g
  %f = freeze i8 %v
  ret i8 %v
}

define i64 @vscale_is_promised.src() {
  %v = call i64 @llvm.vscale.i64()
  ret i64 %v
}
define i64 @vscale_is_promised.wrong() vscale_range(1,1) {
  %v = call i64 @llvm.vscale.i64()
  ret i64 %v
}

define void @callee_becomes_the_librarys.src(ptr %p) {
  %r = call i32 @puts(ptr %p) nobuiltin
  ret void
}
define void @callee_becomes_the_librarys.wrong(ptr %p) {
  %r = call i32 @puts(ptr %p)
  ret void
}

define void @copy_reads_other_memory.src(ptr %p) memory(argmem: readwrite) {
  %a = alloca i32
  %q = load ptr, ptr %p
  %c = icmp eq ptr %q, null
  %s = select i1 true, ptr %p, ptr %q
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %s, i64 4, i1 false)
  ret void
}
define void @copy_reads_other_memory.wrong(ptr %p) memory(argmem: readwrite) {
  %a = alloca i32
  %q = load ptr, ptr %p
  %c = icmp eq ptr %q, null
  %s = select i1 true, ptr %p, ptr %q
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %s, i64 4, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @number, i64 4, i1 false)
  ret void
}

define void @turns_are_called_independent.src(i8 noundef %n) {
e:
  br label %l
l:
  %i = phi i8 [0,%e],[%j,%l]
  %v = load i32, ptr @number, !llvm.access.group !9
  %w = mul i32 %v, 3
  store i32 %w, ptr @number, !llvm.access.group !9
  %j = add i8 %i, 1
  %c = icmp ne i8 %j, %n
  br i1 %c, label %l, label %x
x:
  ret void
}
define void @turns_are_called_independent.wrong(i8 noundef %n) {
e:
  br label %l
l:
  %i = phi i8 [0,%e],[%j,%l]
  %v = load i32, ptr @number, !llvm.access.group !9
  %w = mul i32 %v, 3
  store i32 %w, ptr @number, !llvm.access.group !9
  %j = add i8 %i, 1
  %c = icmp ne i8 %j, %n
  br i1 %c, label %l, label %x, !llvm.loop !10
x:
  ret void
}

define i32 @pure_call_gains_noreturn.src() {
  %r = call i32 @peek()
  ret i32 %r
}
define i32 @pure_call_gains_noreturn.wrong() {
  %r = call i32 @peek() noreturn
  ret i32 %r
}

define i8 @intrinsic_gains_noreturn.src(i8 %a) {
  %r = call i8 @llvm.ctpop.i8(i8 %a)
  ret i8 %r
}
define i8 @intrinsic_gains_noreturn.wrong(i8 %a) {
  %r = call i8 @llvm.ctpop.i8(i8 %a) noreturn
  ret i8 %r
}

define void @memset_is_said_to_write_nothing.src(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret void
}
define void @memset_is_said_to_write_nothing.wrong(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false) memory(none)
  ret void
}

define void @memset_gains_readnone.src(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret void
}
define void @memset_gains_readnone.wrong(ptr %p) {
  call void @llvm.memset.p0.i64(ptr readnone %p, i8 0, i64 4, i1 false)
  ret void
}

define i8 @intrinsic_gains_returned.src(i8 %a) {
  %r = call i8 @llvm.ctpop.i8(i8 %a)
  ret i8 %r
}
define i8 @intrinsic_gains_returned.wrong(i8 %a) {
  %r = call i8 @llvm.ctpop.i8(i8 returned %a)
  ret i8 %r
}

define void @noalias_bytes_are_copied_back.src(ptr noalias writable dereferenceable(1) %p, ptr %q) {
  store i8 2, ptr %q
  ret void
}
define void @noalias_bytes_are_copied_back.wrong(ptr noalias writable dereferenceable(1) %p, ptr %q) {
  %a = alloca i8
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 1, i1 false)
  store i8 2, ptr %q
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 1, i1 false)
  ret void
}

define i8 @undef_in_other_member.src() {
  %a = alloca { i8, i8 }
  store i8 1, ptr %a
  %p = getelementptr i8, ptr %a, i64 1
  %x = load i8, ptr %p
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_in_other_member.wrong() {
  %a = alloca { i8, i8 }
  store i8 1, ptr %a
  %p = getelementptr i8, ptr %a, i64 1
  %x = load i8, ptr %p
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_in_other_element.src(i64 noundef %i) {
  %a = alloca [4 x i8]
  %p = getelementptr i8, ptr %a, i64 %i
  store i8 1, ptr %p
  %x = load i8, ptr %a
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_in_other_element.wrong(i64 noundef %i) {
  %a = alloca [4 x i8]
  %p = getelementptr i8, ptr %a, i64 %i
  store i8 1, ptr %p
  %x = load i8, ptr %a
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_after_loop.src(i64 noundef %n) {
e:
  %a = alloca [4 x i8]
  br label %l
l:
  %i = phi i64 [0,%e],[%j,%l]
  %p = getelementptr i8, ptr %a, i64 %i
  store i8 1, ptr %p
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %n
  br i1 %c, label %l, label %d
d:
  %q = getelementptr i8, ptr %a, i64 3
  %x = load i8, ptr %q
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_after_loop.wrong(i64 noundef %n) {
e:
  %a = alloca [4 x i8]
  br label %l
l:
  %i = phi i64 [0,%e],[%j,%l]
  %p = getelementptr i8, ptr %a, i64 %i
  store i8 1, ptr %p
  %j = add i64 %i, 1
  %c = icmp ult i64 %j, %n
  br i1 %c, label %l, label %d
d:
  %q = getelementptr i8, ptr %a, i64 3
  %x = load i8, ptr %q
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_after_reading_call.src() {
  %a = alloca i8
  call void @keep(ptr captures(none) %a)
  %x = load i8, ptr %a
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_after_reading_call.wrong() {
  %a = alloca i8
  call void @keep(ptr captures(none) %a)
  %x = load i8, ptr %a
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_beside_chosen_store.src(i1 noundef %c) {
  %a = alloca i8
  %b = alloca i8
  %p = select i1 %c, ptr %a, ptr %b
  store i8 1, ptr %p
  %x = load i8, ptr %a
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_beside_chosen_store.wrong(i1 noundef %c) {
  %a = alloca i8
  %b = alloca i8
  %p = select i1 %c, ptr %a, ptr %b
  store i8 1, ptr %p
  %x = load i8, ptr %a
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_computed_and_stored.src(ptr %p) {
  %u = and i8 undef, 1
  store i8 %u, ptr %p
  %x = load i8, ptr %p
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_computed_and_stored.wrong(ptr %p) {
  %u = and i8 undef, 1
  store i8 %u, ptr %p
  %x = load i8, ptr %p
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_moved_between_allocas.src() {
  %a = alloca i8
  %b = alloca i8
  %u = load i8, ptr %a
  store i8 %u, ptr %b
  %x = load i8, ptr %b
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_moved_between_allocas.wrong() {
  %a = alloca i8
  %b = alloca i8
  %u = load i8, ptr %a
  store i8 %u, ptr %b
  %x = load i8, ptr %b
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_copied_out.src(ptr %p) {
  %a = alloca i8
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 1, i1 false)
  %x = load i8, ptr %p
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_copied_out.wrong(ptr %p) {
  %a = alloca i8
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %a, i64 1, i1 false)
  %x = load i8, ptr %p
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_set.src(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 undef, i64 1, i1 false)
  %x = load i8, ptr %p
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_set.wrong(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 undef, i64 1, i1 false)
  %x = load i8, ptr %p
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_in_constant.src() {
  %x = load i8, ptr @hollow
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_in_constant.wrong() {
  %x = load i8, ptr @hollow
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_read_atomically.src() {
  %a = alloca i8
  %x = load atomic i8, ptr %a monotonic, align 1
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_read_atomically.wrong() {
  %a = alloca i8
  %x = load atomic i8, ptr %a monotonic, align 1
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_read_as_volatile.src() {
  %a = alloca i8
  %x = load volatile i8, ptr %a
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_read_as_volatile.wrong() {
  %a = alloca i8
  %x = load volatile i8, ptr %a
  %r = add i8 %x, %x
  ret i8 %r
}

define i1 @two_hoisted_bytes_change.src(ptr noalias dereferenceable(2) %p, ptr %q) {
  store i16 0, ptr %q, align 1
  ret i1 false
}
define i1 @two_hoisted_bytes_change.wrong(ptr noalias dereferenceable(2) %p, ptr %q) {
  %s = getelementptr i8, ptr %p, i64 1
  %a = load i8, ptr %p
  %b = load i8, ptr %s
  store i16 0, ptr %q, align 1
  %c = load i8, ptr %p
  %d = load i8, ptr %s
  %e = icmp ne i8 %a, %c
  %f = icmp ne i8 %b, %d
  %g = freeze i1 %e
  %h = freeze i1 %f
  %r = and i1 %g, %h
  ret i1 %r
}

define void @capture_is_elsewhere.src(ptr captures(none) %p) {
  call void @touch(ptr %p)
  call void @touch(ptr poison)
  ret void
}
define void @capture_is_elsewhere.wrong(ptr captures(none) %p) {
  call void @touch(ptr %p)
  call void @touch(ptr %p)
  ret void
}

define void @capture_is_by_a_store.src(ptr captures(none) %p) {
  %s = select i1 true, ptr poison, ptr %p
  store ptr %s, ptr @pointer
  ret void
}
define void @capture_is_by_a_store.wrong(ptr captures(none) %p) {
  store ptr %p, ptr @pointer
  ret void
}

define ptr @capture_is_by_returning.src(ptr captures(none) %p) {
  %s = select i1 true, ptr poison, ptr %p
  ret ptr %s
}
define ptr @capture_is_by_returning.wrong(ptr captures(none) %p) {
  ret ptr %p
}

define void @other_call_reads_memory.src() memory(none) {
  call void @anything()
  ret void
}
define void @other_call_reads_memory.wrong() memory(none) {
  call void @anything()
  %r = call i32 @glance()
  ret void
}

define void @empty_memset_excuses_a_store.src(ptr %p, i64 noundef %n) memory(read, argmem: readwrite) {
  %v = load i8, ptr @byte
  call void @llvm.memset.p0.i64(ptr @byte, i8 0, i64 0, i1 false)
  ret void
}
define void @empty_memset_excuses_a_store.wrong(ptr %p, i64 noundef %n) memory(read, argmem: readwrite) {
  %v = load i8, ptr @byte
  %s = select i1 true, ptr @byte, ptr %p
  store i8 %v, ptr %s
  ret void
}

define void @gather_reads_other_memory.src() memory(none) {
  %v = call <1 x i8> @llvm.masked.gather.v1i8.v1p0(<1 x ptr> align 1 <ptr @byte>, <1 x i1> <i1 false>, <1 x i8> poison)
  ret void
}
define void @gather_reads_other_memory.wrong() memory(none) {
  %v = call <1 x i8> @llvm.masked.gather.v1i8.v1p0(<1 x ptr> align 1 <ptr @byte>, <1 x i1> <i1 true>, <1 x i8> poison)
  ret void
}

define i8 @undef_outlasts_a_fence.src(ptr %p) {
  store i8 undef, ptr %p
  fence seq_cst
  %x = load i8, ptr %p
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_outlasts_a_fence.wrong(ptr %p) {
  store i8 undef, ptr %p
  fence seq_cst
  %x = load i8, ptr %p
  %r = add i8 %x, %x
  ret i8 %r
}

define i8 @undef_is_exchanged.src(ptr %p) {
  %o = atomicrmw xchg ptr %p, i8 undef monotonic
  %x = load i8, ptr %p
  %r = mul i8 %x, 2
  ret i8 %r
}
define i8 @undef_is_exchanged.wrong(ptr %p) {
  %o = atomicrmw xchg ptr %p, i8 undef monotonic
  %x = load i8, ptr %p
  %r = add i8 %x, %x
  ret i8 %r
}

define i32 @store_sinks_past_volatile_load.src(ptr %p) {
  store i32 1, ptr %p
  %x = load volatile i32, ptr %p
  ret i32 %x
}
define i32 @store_sinks_past_volatile_load.wrong(ptr %p) {
  %x = load volatile i32, ptr %p
  store i32 1, ptr %p
  ret i32 %x
}

define i32 @volatile_load_loses_its_store.src() {
  %a = alloca i32
  store i32 1, ptr %a
  %x = load volatile i32, ptr %a
  ret i32 %x
}
define i32 @volatile_load_loses_its_store.wrong() {
  %a = alloca i32
  store i32 2, ptr %a
  %x = load volatile i32, ptr %a
  ret i32 %x
}

define i32 @store_before_volatile_load_is_dead.src() {
  store i32 1, ptr @number
  %x = load volatile i32, ptr @number
  store i32 2, ptr @number
  ret i32 %x
}
define i32 @store_before_volatile_load_is_dead.wrong() {
  %x = load volatile i32, ptr @number
  store i32 2, ptr @number
  ret i32 %x
}

define void @address_is_no_longer_exposed.src() {
  %a = alloca i32
  store i32 1, ptr %a
  %i = ptrtoint ptr %a to i64
  call void @show_address(i64 %i)
  ret void
}
define void @address_is_no_longer_exposed.wrong() {
  %a = alloca i32
  %i = ptrtoaddr ptr %a to i64
  call void @show_address(i64 %i)
  ret void
}

define void @byval_is_less_aligned.src(ptr %p) {
  %a = alloca i64, align 8
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %p, i64 8, i1 false)
  call void @take_copy(ptr byval(i64) align 8 %a)
  ret void
}
define void @byval_is_less_aligned.wrong(ptr %p) {
  call void @take_copy(ptr byval(i64) align 8 %p)
  ret void
}

define void @orderings_are_swapped.src(ptr %p) {
  %x = cmpxchg ptr %p, i32 0, i32 1 acquire monotonic
  ret void
}
define void @orderings_are_swapped.wrong(ptr %p) {
  %x = cmpxchg ptr %p, i32 0, i32 1 monotonic acquire
  ret void
}

define i8 @exit_test_becomes_inequality.src(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%j, %body]
  %c = icmp slt i8 %i, %n
  br i1 %c, label %body, label %exit
body:
  %j = add i8 %i, 1
  br label %loop
exit:
  ret i8 %i
}
define i8 @exit_test_becomes_inequality.wrong(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%j, %body]
  %c = icmp ne i8 %i, %n
  br i1 %c, label %body, label %exit
body:
  %j = add i8 %i, 1
  br label %loop
exit:
  ret i8 %i
}

define i8 @loop_never_ends_for_one_input.src(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%j, %loop]
  %j = add i8 %i, 1
  %c = icmp slt i8 %j, %n
  %z = icmp eq i8 %n, -77
  %d = or i1 %c, false
  br i1 %d, label %loop, label %exit
exit:
  ret i8 %i
}
define i8 @loop_never_ends_for_one_input.wrong(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [0, %entry], [%j, %loop]
  %j = add i8 %i, 1
  %c = icmp slt i8 %j, %n
  %z = icmp eq i8 %n, -77
  %d = or i1 %c, %z
  br i1 %d, label %loop, label %exit
exit:
  ret i8 %i
}

define void @scope_leaves_inner_loop.src(ptr %p, ptr %q) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %from = phi ptr [%p, %outer], [%to, %inner]
  %to = phi ptr [%q, %outer], [%from, %inner]
  call void @llvm.experimental.noalias.scope.decl(metadata !7)
  %v = load i8, ptr %from, !alias.scope !7
  store i8 %v, ptr %to, !noalias !7
  %c = icmp eq ptr %from, %p
  br i1 %c, label %inner, label %latch
latch:
  br i1 false, label %outer, label %exit
exit:
  ret void
}
define void @scope_leaves_inner_loop.wrong(ptr %p, ptr %q) {
entry:
  br label %outer
outer:
  call void @llvm.experimental.noalias.scope.decl(metadata !7)
  br label %inner
inner:
  %from = phi ptr [%p, %outer], [%to, %inner]
  %to = phi ptr [%q, %outer], [%from, %inner]
  %v = load i8, ptr %from, !alias.scope !7
  store i8 %v, ptr %to, !noalias !7
  %c = icmp eq ptr %from, %p
  br i1 %c, label %inner, label %latch
latch:
  br i1 false, label %outer, label %exit
exit:
  ret void
}

define i32 @device_may_answer_in_range.src() {
  store volatile i32 100, ptr @number
  %v = load volatile i32, ptr @number, !range !12, !noundef !8
  ret i32 %v
}
define i32 @device_may_answer_in_range.wrong() {
  store volatile i32 100, ptr @number
  %v = load volatile i32, ptr @number, !range !12, !noundef !8
  ret i32 77
}

define i32 @reading_call_gets_a_smaller_array.src(i8 noundef %n) {
  %m = lshr i8 %n, 1
  %a = alloca i8, i8 %n
  %x = call i32 @read_from(ptr %a)
  ret i32 %x
}
define i32 @reading_call_gets_a_smaller_array.wrong(i8 noundef %n) {
  %m = lshr i8 %n, 1
  %a = alloca i8, i8 %m
  %x = call i32 @read_from(ptr %a)
  ret i32 %x
}

define void @call_is_no_longer_variadic.src(ptr %f) {
  call void (...) %f(double 1.0)
  ret void
}
define void @call_is_no_longer_variadic.wrong(ptr %f) {
  call void %f(double 1.0)
  ret void
}

define half @arithmetic_fence_is_dropped.src(half %x, half %y) {
  %a = fadd reassoc half %x, %y
  %b = call half @llvm.arithmetic.fence.f16(half %a)
  %r = fsub reassoc half %b, %y
  ret half %r
}
define half @arithmetic_fence_is_dropped.wrong(half %x, half %y) {
  %a = fadd reassoc half %x, %y
  %r = fsub reassoc half %a, %y
  ret half %r
}

define float @sine_may_be_less_accurate.src(float %x) {
  %r = call float @llvm.sin.f32(float %x)
  ret float %r
}
define float @sine_may_be_less_accurate.wrong(float %x) {
  %r = call float @llvm.sin.f32(float %x), !fpmath !13
  ret float %r
}

define double @call_may_be_less_accurate.src(double %x) {
  %r = call double @curve(double %x)
  ret double %r
}
define double @call_may_be_less_accurate.wrong(double %x) {
  %r = call double @curve(double %x), !fpmath !13
  ret double %r
}

define i32 @tag_is_that_of_another_call.src(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  %a = call i32 @read_from(ptr %q), !tbaa !3
  %b = call i32 @read_from(ptr %p)
  ret i32 %b
}
define i32 @tag_is_that_of_another_call.wrong(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !4
  %a = call i32 @read_from(ptr %q), !tbaa !3
  %b = call i32 @read_from(ptr %p), !tbaa !3
  ret i32 %b
}

!0 = !{!"r"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1,!1,i64 0}
!4 = !{!2,!2,i64 0}
!5 = distinct !{!5}
!6 = distinct !{!6, !5}
!7 = !{!6}
!8 = !{}
!9 = distinct !{}
!10 = distinct !{!10, !11}
!11 = !{!"llvm.loop.parallel_accesses", !9}
!12 = !{i32 0, i32 10}
!13 = !{float 2.5}

define i8 @callees_of_another_call.src(ptr %p, ptr %q) {
  %a = call i8 %p() memory(none) nounwind willreturn, !callees !{ptr @peek}
  %b = call i8 %q() memory(none) nounwind willreturn
  ret i8 %b
}
define i8 @callees_of_another_call.wrong(ptr %p, ptr %q) {
  %a = call i8 %p() memory(none) nounwind willreturn, !callees !{ptr @peek}
  %b = call i8 %q() memory(none) nounwind willreturn, !callees !{ptr @peek}
  ret i8 %b
}

define void @promise_of_another_fill.src(ptr %p, ptr %q) {
  call void @llvm.memset(ptr initializes((0, 2)) %p, i8 0, i64 2, i1 false)
  call void @llvm.memset(ptr %q, i8 0, i64 1, i1 false)
  ret void
}
define void @promise_of_another_fill.wrong(ptr %p, ptr %q) {
  call void @llvm.memset(ptr initializes((0, 2)) %p, i8 0, i64 2, i1 false)
  call void @llvm.memset(ptr initializes((0, 2)) %q, i8 0, i64 1, i1 false)
  ret void
}
