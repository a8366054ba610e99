; ModuleID = 'ub.c'
source_filename = "ub.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind uwtable
define dso_local i32 @wraps(i32 noundef %x) #0 !dbg !12 {
entry:
  %x.addr = alloca i32, align 4
  store i32 %x, ptr %x.addr, align 4, !tbaa !8
    #dbg_declare(ptr %x.addr, !17, !DIExpression(), !18)
  %0 = load i32, ptr %x.addr, align 4, !dbg !19, !tbaa !8
  %add = add nsw i32 %0, 1, !dbg !20
  %1 = load i32, ptr %x.addr, align 4, !dbg !21, !tbaa !8
  %cmp = icmp slt i32 %add, %1, !dbg !22
  %conv = zext i1 %cmp to i32, !dbg !23
  ret i32 %conv, !dbg !24
}

; Function Attrs: nounwind uwtable
define dso_local i32 @main() #1 !dbg !25 {
entry:
  %retval = alloca i32, align 4
  %m = alloca i32, align 4
  store i32 0, ptr %retval, align 4
    #dbg_declare(ptr %m, !29, !DIExpression(), !31)
  store volatile i32 2147483647, ptr %m, align 4, !dbg !32, !tbaa !8
  %0 = load volatile i32, ptr %m, align 4, !dbg !33, !tbaa !8
  %call = call i32 @wraps(i32 noundef %0), !dbg !34
  ret i32 %call, !dbg !35
}

attributes #0 = { noinline nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "ub.c", directory: ".", checksumkind: CSK_MD5, checksum: "73349bf6a4a1e28cbdf804a437b34384")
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
!12 = distinct !DISubprogram(name: "wraps", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !16, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{!15, !15}
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!16 = !{!17}
!17 = !DILocalVariable(name: "x", arg: 1, scope: !12, file: !1, line: 1, type: !15)
!18 = !DILocation(line: 1, column: 41, scope: !12)
!19 = !DILocation(line: 1, column: 53, scope: !12)
!20 = !DILocation(line: 1, column: 55, scope: !12)
!21 = !DILocation(line: 1, column: 61, scope: !12)
!22 = !DILocation(line: 1, column: 59, scope: !12, atomGroup: 1, atomRank: 3)
!23 = !DILocation(line: 1, column: 59, scope: !12, atomGroup: 1, atomRank: 2)
!24 = !DILocation(line: 1, column: 46, scope: !12, atomGroup: 1, atomRank: 1)
!25 = distinct !DISubprogram(name: "main", scope: !1, file: !1, line: 2, type: !26, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !28, keyInstructions: true)
!26 = !DISubroutineType(types: !27)
!27 = !{!15}
!28 = !{!29}
!29 = !DILocalVariable(name: "m", scope: !25, file: !1, line: 2, type: !30)
!30 = !DIDerivedType(tag: DW_TAG_volatile_type, baseType: !15)
!31 = !DILocation(line: 2, column: 31, scope: !25)
!32 = !DILocation(line: 2, column: 31, scope: !25, atomGroup: 1, atomRank: 1)
!33 = !DILocation(line: 2, column: 60, scope: !25)
!34 = !DILocation(line: 2, column: 54, scope: !25, atomGroup: 2, atomRank: 2)
!35 = !DILocation(line: 2, column: 47, scope: !25, atomGroup: 2, atomRank: 1)
