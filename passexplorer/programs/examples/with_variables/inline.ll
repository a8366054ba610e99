; ModuleID = 'inline.c'
source_filename = "inline.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @sq(i32 noundef %x) #0 !dbg !12 {
entry:
  %x.addr = alloca i32, align 4
  store i32 %x, ptr %x.addr, align 4, !tbaa !8
    #dbg_declare(ptr %x.addr, !17, !DIExpression(), !18)
  %0 = load i32, ptr %x.addr, align 4, !dbg !19, !tbaa !8
  %1 = load i32, ptr %x.addr, align 4, !dbg !20, !tbaa !8
  %mul = mul nsw i32 %0, %1, !dbg !21
  ret i32 %mul, !dbg !22
}

; Function Attrs: nounwind uwtable
define dso_local i32 @f(i32 noundef %a) #0 !dbg !23 {
entry:
  %a.addr = alloca i32, align 4
  store i32 %a, ptr %a.addr, align 4, !tbaa !8
    #dbg_declare(ptr %a.addr, !25, !DIExpression(), !26)
  %0 = load i32, ptr %a.addr, align 4, !dbg !27, !tbaa !8
  %call = call i32 @sq(i32 noundef %0), !dbg !28
  %call1 = call i32 @sq(i32 noundef 3), !dbg !29
  %add = add nsw i32 %call, %call1, !dbg !30
  ret i32 %add, !dbg !31
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "inline.c", directory: ".", checksumkind: CSK_MD5, checksum: "d3eaf5134ba6a7f0bc0abf12d8923020")
!2 = !{i32 7, !"Dwarf Version", i32 5}
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = !{i32 1, !"wchar_size", i32 4}
!5 = !{i32 8, !"PIC Level", i32 2}
!6 = !{i32 7, !"PIE Level", i32 2}
!7 = !{i32 7, !"uwtable", i32 2}
!8 = !{!9, !9, i64 0}
!9 = !{!"int", !10, i64 0}
!10 = !{!"omnipotent char", !11, i64 0}
!11 = !{!"Simple C/C++ TBAA"}
!12 = distinct !DISubprogram(name: "sq", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !16, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{!15, !15}
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!16 = !{!17}
!17 = !DILocalVariable(name: "x", arg: 1, scope: !12, file: !1, line: 1, type: !15)
!18 = !DILocation(line: 1, column: 12, scope: !12)
!19 = !DILocation(line: 1, column: 24, scope: !12)
!20 = !DILocation(line: 1, column: 28, scope: !12)
!21 = !DILocation(line: 1, column: 26, scope: !12, atomGroup: 1, atomRank: 2)
!22 = !DILocation(line: 1, column: 17, scope: !12, atomGroup: 1, atomRank: 1)
!23 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 2, type: !13, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !24, keyInstructions: true)
!24 = !{!25}
!25 = !DILocalVariable(name: "a", arg: 1, scope: !23, file: !1, line: 2, type: !15)
!26 = !DILocation(line: 2, column: 11, scope: !23)
!27 = !DILocation(line: 2, column: 26, scope: !23)
!28 = !DILocation(line: 2, column: 23, scope: !23)
!29 = !DILocation(line: 2, column: 31, scope: !23)
!30 = !DILocation(line: 2, column: 29, scope: !23, atomGroup: 1, atomRank: 2)
!31 = !DILocation(line: 2, column: 16, scope: !23, atomGroup: 1, atomRank: 1)
