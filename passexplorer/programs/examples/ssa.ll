; ModuleID = 'ssa.c'
source_filename = "ssa.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @collatz(i32 noundef %n) #0 !dbg !12 {
entry:
  %n.addr = alloca i32, align 4
  %steps = alloca i32, align 4
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
  store i32 0, ptr %steps, align 4, !dbg !15, !tbaa !8
  br label %while.cond, !dbg !16

while.cond:                                       ; preds = %if.end, %entry
  %0 = load i32, ptr %n.addr, align 4, !dbg !17, !tbaa !8
  %cmp = icmp ne i32 %0, 1, !dbg !18
  br i1 %cmp, label %while.body, label %while.end, !dbg !19

while.body:                                       ; preds = %while.cond
  %1 = load i32, ptr %n.addr, align 4, !dbg !20, !tbaa !8
  %and = and i32 %1, 1, !dbg !21
  %tobool = icmp ne i32 %and, 0, !dbg !22
  br i1 %tobool, label %if.then, label %if.else, !dbg !23

if.then:                                          ; preds = %while.body
  %2 = load i32, ptr %n.addr, align 4, !dbg !24, !tbaa !8
  %mul = mul nsw i32 3, %2, !dbg !25
  %add = add nsw i32 %mul, 1, !dbg !26
  store i32 %add, ptr %n.addr, align 4, !dbg !27, !tbaa !8
  br label %if.end, !dbg !28

if.else:                                          ; preds = %while.body
  %3 = load i32, ptr %n.addr, align 4, !dbg !29, !tbaa !8
  %div = sdiv i32 %3, 2, !dbg !30
  store i32 %div, ptr %n.addr, align 4, !dbg !31, !tbaa !8
  br label %if.end

if.end:                                           ; preds = %if.else, %if.then
  %4 = load i32, ptr %steps, align 4, !dbg !32, !tbaa !8
  %inc = add nsw i32 %4, 1, !dbg !33
  store i32 %inc, ptr %steps, align 4, !dbg !34, !tbaa !8
  br label %while.cond, !dbg !16, !llvm.loop !35

while.end:                                        ; preds = %while.cond
  %5 = load i32, ptr %steps, align 4, !dbg !38, !tbaa !8
  ret i32 %5, !dbg !39
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "ssa.c", directory: ".", checksumkind: CSK_MD5, checksum: "6d93d1030e8dc9de16bdeef6fea2ec0b")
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
!12 = distinct !DISubprogram(name: "collatz", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = !DILocation(line: 2, column: 7, scope: !12, atomGroup: 1, atomRank: 1)
!16 = !DILocation(line: 3, column: 3, scope: !12)
!17 = !DILocation(line: 3, column: 10, scope: !12)
!18 = !DILocation(line: 3, column: 12, scope: !12, atomGroup: 2, atomRank: 1)
!19 = !DILocation(line: 3, column: 3, scope: !12, atomGroup: 3, atomRank: 1)
!20 = !DILocation(line: 4, column: 9, scope: !12)
!21 = !DILocation(line: 4, column: 11, scope: !12)
!22 = !DILocation(line: 4, column: 11, scope: !12, atomGroup: 4, atomRank: 2)
!23 = !DILocation(line: 4, column: 11, scope: !12, atomGroup: 4, atomRank: 1)
!24 = !DILocation(line: 4, column: 24, scope: !12)
!25 = !DILocation(line: 4, column: 22, scope: !12)
!26 = !DILocation(line: 4, column: 26, scope: !12, atomGroup: 5, atomRank: 2)
!27 = !DILocation(line: 4, column: 18, scope: !12, atomGroup: 5, atomRank: 1)
!28 = !DILocation(line: 4, column: 16, scope: !12)
!29 = !DILocation(line: 5, column: 14, scope: !12)
!30 = !DILocation(line: 5, column: 16, scope: !12, atomGroup: 6, atomRank: 2)
!31 = !DILocation(line: 5, column: 12, scope: !12, atomGroup: 6, atomRank: 1)
!32 = !DILocation(line: 6, column: 10, scope: !12)
!33 = !DILocation(line: 6, column: 10, scope: !12, atomGroup: 7, atomRank: 2)
!34 = !DILocation(line: 6, column: 10, scope: !12, atomGroup: 7, atomRank: 1)
!35 = distinct !{!35, !16, !36, !37}
!36 = !DILocation(line: 7, column: 3, scope: !12)
!37 = !{!"llvm.loop.mustprogress"}
!38 = !DILocation(line: 8, column: 10, scope: !12, atomGroup: 8, atomRank: 2)
!39 = !DILocation(line: 8, column: 3, scope: !12, atomGroup: 8, atomRank: 1)
