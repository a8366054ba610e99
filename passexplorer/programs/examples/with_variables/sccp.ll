; ModuleID = 'sccp.c'
source_filename = "sccp.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @f(i32 noundef %n) #0 !dbg !12 {
entry:
  %n.addr = alloca i32, align 4
  %x = alloca i32, align 4
  %i = alloca i32, align 4
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
    #dbg_declare(ptr %n.addr, !17, !DIExpression(), !21)
    #dbg_declare(ptr %x, !18, !DIExpression(), !22)
  store i32 1, ptr %x, align 4, !dbg !23, !tbaa !8
    #dbg_declare(ptr %i, !19, !DIExpression(), !24)
  store i32 0, ptr %i, align 4, !dbg !25, !tbaa !8
  br label %for.cond, !dbg !26

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !27, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !29, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !30
  br i1 %cmp, label %for.body, label %for.end, !dbg !31

for.body:                                         ; preds = %for.cond
  %2 = load i32, ptr %x, align 4, !dbg !32, !tbaa !8
  %cmp1 = icmp ne i32 %2, 1, !dbg !34
  br i1 %cmp1, label %if.then, label %if.end, !dbg !35

if.then:                                          ; preds = %for.body
  store i32 2, ptr %x, align 4, !dbg !36, !tbaa !8
  br label %if.end, !dbg !37

if.end:                                           ; preds = %if.then, %for.body
  br label %for.inc, !dbg !38

for.inc:                                          ; preds = %if.end
  %3 = load i32, ptr %i, align 4, !dbg !39, !tbaa !8
  %inc = add nsw i32 %3, 1, !dbg !40
  store i32 %inc, ptr %i, align 4, !dbg !41, !tbaa !8
  br label %for.cond, !dbg !42, !llvm.loop !43

for.end:                                          ; preds = %for.cond
  %4 = load i32, ptr %x, align 4, !dbg !47, !tbaa !8
  ret i32 %4, !dbg !48
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "sccp.c", directory: ".", checksumkind: CSK_MD5, checksum: "18852c3b48d86710fb6ed7abac0de8c4")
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
!12 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !16, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{!15, !15}
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!16 = !{!17, !18, !19}
!17 = !DILocalVariable(name: "n", arg: 1, scope: !12, file: !1, line: 1, type: !15)
!18 = !DILocalVariable(name: "x", scope: !12, file: !1, line: 2, type: !15)
!19 = !DILocalVariable(name: "i", scope: !20, file: !1, line: 3, type: !15)
!20 = distinct !DILexicalBlock(scope: !12, file: !1, line: 3, column: 3)
!21 = !DILocation(line: 1, column: 11, scope: !12)
!22 = !DILocation(line: 2, column: 7, scope: !12)
!23 = !DILocation(line: 2, column: 7, scope: !12, atomGroup: 1, atomRank: 1)
!24 = !DILocation(line: 3, column: 12, scope: !20)
!25 = !DILocation(line: 3, column: 12, scope: !20, atomGroup: 2, atomRank: 1)
!26 = !DILocation(line: 3, column: 8, scope: !20)
!27 = !DILocation(line: 3, column: 19, scope: !28)
!28 = distinct !DILexicalBlock(scope: !20, file: !1, line: 3, column: 3)
!29 = !DILocation(line: 3, column: 23, scope: !28)
!30 = !DILocation(line: 3, column: 21, scope: !28, atomGroup: 3, atomRank: 1)
!31 = !DILocation(line: 3, column: 3, scope: !20, atomGroup: 4, atomRank: 1)
!32 = !DILocation(line: 4, column: 9, scope: !33)
!33 = distinct !DILexicalBlock(scope: !28, file: !1, line: 4, column: 9)
!34 = !DILocation(line: 4, column: 11, scope: !33, atomGroup: 5, atomRank: 2)
!35 = !DILocation(line: 4, column: 11, scope: !33, atomGroup: 5, atomRank: 1)
!36 = !DILocation(line: 4, column: 19, scope: !33, atomGroup: 6, atomRank: 1)
!37 = !DILocation(line: 4, column: 17, scope: !33)
!38 = !DILocation(line: 4, column: 14, scope: !33, atomGroup: 8, atomRank: 1)
!39 = !DILocation(line: 3, column: 27, scope: !28)
!40 = !DILocation(line: 3, column: 27, scope: !28, atomGroup: 7, atomRank: 2)
!41 = !DILocation(line: 3, column: 27, scope: !28, atomGroup: 7, atomRank: 1)
!42 = !DILocation(line: 3, column: 3, scope: !28)
!43 = distinct !{!43, !44, !45, !46}
!44 = !DILocation(line: 3, column: 3, scope: !20)
!45 = !DILocation(line: 4, column: 21, scope: !20)
!46 = !{!"llvm.loop.mustprogress"}
!47 = !DILocation(line: 5, column: 10, scope: !12, atomGroup: 9, atomRank: 2)
!48 = !DILocation(line: 5, column: 3, scope: !12, atomGroup: 9, atomRank: 1)
