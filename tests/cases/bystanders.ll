; One of each thing that tests/plugin/Strays.cpp edits.
%Pair = type { i32, i32 }
$table = comdat any

@table = global i32 1, comdat
@pair = global %Pair zeroinitializer
@alias = alias i32, ptr @table

define void @f() {
  ret void
}

define void @unused() {
  ret void
}

declare void @g()

define i32 @other(i32 %x) !dbg !3 {
entry:
  %sum = add i32 %x, 1, !dbg !DILocation(line: 2, scope: !3)
  %spare = add i32 %x, 2
  ret i32 %sum
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!notes = !{!5}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: ".")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "other", file: !1, type: !4, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DISubroutineType(types: !{})
!5 = distinct !{!"a"}
