; One of each thing that tests/plugin/Edits.cpp edits.
@one = global [4 x i32] zeroinitializer
@two = global [4 x i32] zeroinitializer

declare i32 @g(ptr)

define i32 @f(i32 %x, ptr %p, float %y, <2 x i32> %v) !dbg !3 {
entry:
  %slot = alloca i32
  %address = getelementptr i32, ptr %p, i32 %x
  %loaded = load atomic i32, ptr %address unordered, align 4, !note !7
  %sum = add i32 %loaded, %x, !dbg !6
    #dbg_value(i32 %sum, !5, !DIExpression(), !6)
  %product = mul i32 %sum, %sum
  %real = fadd float %y, %y
  %mixed = shufflevector <2 x i32> %v, <2 x i32> %v, <2 x i32> <i32 1, i32 0>
  %test = icmp slt i32 %product, 5
  br i1 %test, label %left, label %right
left:
  %call = call i32 @g(ptr getelementptr (i8, ptr @one, i64 4))
  br label %join
right:
  switch i32 %x, label %join [ i32 1, label %left ]
join:
  %merged = phi i32 [ %sum, %left ], [ %product, %right ]
  ret i32 %merged
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = !DILocalVariable(name: "sum", scope: !3)
!6 = !DILocation(line: 1, scope: !3)
!7 = !{!"old"}
