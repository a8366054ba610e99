; Ways of writing instructions that compilers seldom use.
%"odd, {name}" = type { i8, [2 x { ptr, <{ i16, double }> }] }

@g = addrspace(3) global [4 x i32] undef

declare i32 @variadic(ptr, ...)
declare fastcc noundef range(i32 0, 5) i32 @marked(ptr byval(%"odd, {name}") align 8, i64 signext)
declare void @far() addrspace(1)
declare double @llvm.experimental.constrained.fadd.f64(double, double, metadata, metadata)
declare i32 @personality(...)

define void @f(ptr %p, i32 %n, <vscale x 2 x i64> %wide, %"odd, {name}" %s, <2 x ptr> %two,
               target("spirv.Image", i32, 1) %image) strictfp personality ptr @personality {
  %many = alloca { i8, i8 }, i32 %n, align 4, addrspace(5)
  %one = alloca ptr addrspace(1)
  %seen = load atomic volatile i32, ptr %p syncscope("a, b") acquire, align 4
  store atomic i32 %seen, ptr addrspace(3) getelementptr inbounds (i8, ptr addrspace(3) @g, i64 4) release, align 4
  fence syncscope("singlethread") seq_cst
  %swapped = cmpxchg weak volatile ptr %p, i32 %n, i32 0 acq_rel monotonic, align 4
  %old = atomicrmw fadd ptr %p, float 1.0 monotonic
  %inner = extractvalue %"odd, {name}" %s, 1, 0, 1
  %deep = extractvalue %"odd, {name}" %s, 1, 1, 1, 1
  %whole = insertvalue %"odd, {name}" %s, <{ i16, double }> <{ i16 1, double 0.0 }>, 1, 0, 1
  %spread = getelementptr nusw i8, ptr %p, <vscale x 2 x i64> %wide
  %fields = getelementptr { i8, i8 }, <2 x ptr> %two, i64 0, i32 1
  %less = icmp samesign ult <vscale x 2 x i64> %wide, splat (i64 3)
  %first = shufflevector <vscale x 2 x i64> %wide, <vscale x 2 x i64> poison, <vscale x 4 x i32> zeroinitializer
  %address = ptrtoaddr ptr %p to i64
  %narrow = trunc nuw nsw i64 %address to i8
  %unordered = fcmp fast uno double %deep, 0x7FF8000000000000
  %chosen = select nnan i1 %unordered, double %deep, double -0.0
  %negated = fneg ninf double %chosen
  %frozen = freeze [2 x i8] c"\22,"
  %next = va_arg ptr %p, i128
  %printed = notail call i32 (ptr, ...) @variadic(ptr blockaddress(@f, %end), { i8 } { i8 1 }) [ "deopt"(i32 %n, i8 %narrow), "empty"() ]
  %marked = call fastcc noundef range(i32 0, 5) i32 @marked(ptr byval(%"odd, {name}") align 8 %p, i64 signext ptrtoint (ptr @variadic to i64))
  call addrspace(1) void @far()
  %strict = call double @llvm.experimental.constrained.fadd.f64(double %deep, double 1.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %pair = call { i32, i32 } asm sideeffect inteldialect "nop (", "=r,=r,r"(i32 %n)
  %through = invoke cc 10 ptr %p(ptr dso_local_equivalent @variadic, ptr no_cfi @variadic) to label %end unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null filter [1 x ptr] [ptr @variadic]
  resume { ptr, i32 } %caught
end:
  ret void
}

define x86_stdcallcc x86_fp80 @conventions(x86_fp80 %x) {
  %again = call x86_stdcallcc x86_fp80 @conventions(x86_fp80 %x)
  ret x86_fp80 %again
}
