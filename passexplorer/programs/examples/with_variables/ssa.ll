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
    #dbg_declare(ptr %n.addr, !17, !DIExpression(), !19)
    #dbg_declare(ptr %steps, !18, !DIExpression(), !20)
  store i32 0, ptr %steps, align 4, !dbg !21, !tbaa !8
  br label %while.cond, !dbg !22

while.cond:                                       ; preds = %if.end, %entry
  %0 = load i32, ptr %n.addr, align 4, !dbg !23, !tbaa !8
  %cmp = icmp ne i32 %0, 1, !dbg !24
  br i1 %cmp, label %while.body, label %while.end, !dbg !25

while.body:                                       ; preds = %while.cond
  %1 = load i32, ptr %n.addr, align 4, !dbg !26, !tbaa !8
  %and = and i32 %1, 1, !dbg !29
  %tobool = icmp ne i32 %and, 0, !dbg !30
  br i1 %tobool, label %if.then, label %if.else, !dbg !31

if.then:                                          ; preds = %while.body
  %2 = load i32, ptr %n.addr, align 4, !dbg !32, !tbaa !8
  %mul = mul nsw i32 3, %2, !dbg !33
  %add = add nsw i32 %mul, 1, !dbg !34
  store i32 %add, ptr %n.addr, align 4, !dbg !35, !tbaa !8
  br label %if.end, !dbg !36

if.else:                                          ; preds = %while.body
  %3 = load i32, ptr %n.addr, align 4, !dbg !37, !tbaa !8
  %div = sdiv i32 %3, 2, !dbg !38
  store i32 %div, ptr %n.addr, align 4, !dbg !39, !tbaa !8
  br label %if.end

if.end:                                           ; preds = %if.else, %if.then
  %4 = load i32, ptr %steps, align 4, !dbg !40, !tbaa !8
  %inc = add nsw i32 %4, 1, !dbg !41
  store i32 %inc, ptr %steps, align 4, !dbg !42, !tbaa !8
  br label %while.cond, !dbg !22, !llvm.loop !43

while.end:                                        ; preds = %while.cond
  %5 = load i32, ptr %steps, align 4, !dbg !46, !tbaa !8
  ret i32 %5, !dbg !47
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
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
!12 = distinct !DISubprogram(name: "collatz", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !16, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{!15, !15}
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!16 = !{!17, !18}
!17 = !DILocalVariable(name: "n", arg: 1, scope: !12, file: !1, line: 1, type: !15)
!18 = !DILocalVariable(name: "steps", scope: !12, file: !1, line: 2, type: !15)
!19 = !DILocation(line: 1, column: 17, scope: !12)
!20 = !DILocation(line: 2, column: 7, scope: !12)
!21 = !DILocation(line: 2, column: 7, scope: !12, atomGroup: 1, atomRank: 1)
!22 = !DILocation(line: 3, column: 3, scope: !12)
!23 = !DILocation(line: 3, column: 10, scope: !12)
!24 = !DILocation(line: 3, column: 12, scope: !12, atomGroup: 2, atomRank: 1)
!25 = !DILocation(line: 3, column: 3, scope: !12, atomGroup: 3, atomRank: 1)
!26 = !DILocation(line: 4, column: 9, scope: !27)
!27 = distinct !DILexicalBlock(scope: !28, file: !1, line: 4, column: 9)
!28 = distinct !DILexicalBlock(scope: !12, file: !1, line: 3, column: 18)
!29 = !DILocation(line: 4, column: 11, scope: !27)
!30 = !DILocation(line: 4, column: 11, scope: !27, atomGroup: 4, atomRank: 2)
!31 = !DILocation(line: 4, column: 11, scope: !27, atomGroup: 4, atomRank: 1)
!32 = !DILocation(line: 4, column: 24, scope: !27)
!33 = !DILocation(line: 4, column: 22, scope: !27)
!34 = !DILocation(line: 4, column: 26, scope: !27, atomGroup: 5, atomRank: 2)
!35 = !DILocation(line: 4, column: 18, scope: !27, atomGroup: 5, atomRank: 1)
!36 = !DILocation(line: 4, column: 16, scope: !27)
!37 = !DILocation(line: 5, column: 14, scope: !27)
!38 = !DILocation(line: 5, column: 16, scope: !27, atomGroup: 6, atomRank: 2)
!39 = !DILocation(line: 5, column: 12, scope: !27, atomGroup: 6, atomRank: 1)
!40 = !DILocation(line: 6, column: 10, scope: !28)
!41 = !DILocation(line: 6, column: 10, scope: !28, atomGroup: 7, atomRank: 2)
!42 = !DILocation(line: 6, column: 10, scope: !28, atomGroup: 7, atomRank: 1)
!43 = distinct !{!43, !22, !44, !45}
!44 = !DILocation(line: 7, column: 3, scope: !12)
!45 = !{!"llvm.loop.mustprogress"}
!46 = !DILocation(line: 8, column: 10, scope: !12, atomGroup: 8, atomRank: 2)
!47 = !DILocation(line: 8, column: 3, scope: !12, atomGroup: 8, atomRank: 1)
