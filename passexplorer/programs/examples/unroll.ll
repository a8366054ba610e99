; ModuleID = 'unroll.c'
source_filename = "unroll.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @four(ptr noundef %a) #0 !dbg !12 {
entry:
  %a.addr = alloca ptr, align 8
  %s = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %a, ptr %a.addr, align 8, !tbaa !15
  store i32 0, ptr %s, align 4, !dbg !18, !tbaa !8
  store i32 0, ptr %i, align 4, !dbg !19, !tbaa !8
  br label %for.cond, !dbg !20

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !21, !tbaa !8
  %cmp = icmp slt i32 %0, 4, !dbg !22
  br i1 %cmp, label %for.body, label %for.end, !dbg !23

for.body:                                         ; preds = %for.cond
  %1 = load ptr, ptr %a.addr, align 8, !dbg !24, !tbaa !15
  %2 = load i32, ptr %i, align 4, !dbg !25, !tbaa !8
  %idxprom = sext i32 %2 to i64, !dbg !24
  %arrayidx = getelementptr inbounds i32, ptr %1, i64 %idxprom, !dbg !24
  %3 = load i32, ptr %arrayidx, align 4, !dbg !24, !tbaa !8
  %4 = load i32, ptr %s, align 4, !dbg !26, !tbaa !8
  %add = add nsw i32 %4, %3, !dbg !27
  store i32 %add, ptr %s, align 4, !dbg !28, !tbaa !8
  br label %for.inc, !dbg !29

for.inc:                                          ; preds = %for.body
  %5 = load i32, ptr %i, align 4, !dbg !30, !tbaa !8
  %inc = add nsw i32 %5, 1, !dbg !31
  store i32 %inc, ptr %i, align 4, !dbg !32, !tbaa !8
  br label %for.cond, !dbg !33, !llvm.loop !34

for.end:                                          ; preds = %for.cond
  %6 = load i32, ptr %s, align 4, !dbg !37, !tbaa !8
  ret i32 %6, !dbg !38
}

; Function Attrs: nounwind uwtable
define dso_local i32 @many(ptr noundef %a, i32 noundef %n) #0 !dbg !39 {
entry:
  %a.addr = alloca ptr, align 8
  %n.addr = alloca i32, align 4
  %s = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %a, ptr %a.addr, align 8, !tbaa !15
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
  store i32 0, ptr %s, align 4, !dbg !40, !tbaa !8
  store i32 0, ptr %i, align 4, !dbg !41, !tbaa !8
  br label %for.cond, !dbg !42

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !43, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !44, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !45
  br i1 %cmp, label %for.body, label %for.end, !dbg !46

for.body:                                         ; preds = %for.cond
  %2 = load ptr, ptr %a.addr, align 8, !dbg !47, !tbaa !15
  %3 = load i32, ptr %i, align 4, !dbg !48, !tbaa !8
  %idxprom = sext i32 %3 to i64, !dbg !47
  %arrayidx = getelementptr inbounds i32, ptr %2, i64 %idxprom, !dbg !47
  %4 = load i32, ptr %arrayidx, align 4, !dbg !47, !tbaa !8
  %5 = load i32, ptr %s, align 4, !dbg !49, !tbaa !8
  %add = add nsw i32 %5, %4, !dbg !50
  store i32 %add, ptr %s, align 4, !dbg !51, !tbaa !8
  br label %for.inc, !dbg !52

for.inc:                                          ; preds = %for.body
  %6 = load i32, ptr %i, align 4, !dbg !53, !tbaa !8
  %inc = add nsw i32 %6, 1, !dbg !54
  store i32 %inc, ptr %i, align 4, !dbg !55, !tbaa !8
  br label %for.cond, !dbg !56, !llvm.loop !57

for.end:                                          ; preds = %for.cond
  %7 = load i32, ptr %s, align 4, !dbg !59, !tbaa !8
  ret i32 %7, !dbg !60
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "unroll.c", directory: ".", checksumkind: CSK_MD5, checksum: "da3ea7c80af9774bdbb715534476b6eb")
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
!12 = distinct !DISubprogram(name: "four", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = !{!16, !16, i64 0}
!16 = !{!"p1 int", !17, i64 0}
!17 = !{!"any pointer", !10, i64 0}
!18 = !DILocation(line: 2, column: 7, scope: !12, atomGroup: 1, atomRank: 1)
!19 = !DILocation(line: 3, column: 12, scope: !12, atomGroup: 2, atomRank: 1)
!20 = !DILocation(line: 3, column: 8, scope: !12)
!21 = !DILocation(line: 3, column: 19, scope: !12)
!22 = !DILocation(line: 3, column: 21, scope: !12, atomGroup: 3, atomRank: 1)
!23 = !DILocation(line: 3, column: 3, scope: !12, atomGroup: 4, atomRank: 1)
!24 = !DILocation(line: 3, column: 36, scope: !12)
!25 = !DILocation(line: 3, column: 38, scope: !12)
!26 = !DILocation(line: 3, column: 33, scope: !12)
!27 = !DILocation(line: 3, column: 33, scope: !12, atomGroup: 5, atomRank: 2)
!28 = !DILocation(line: 3, column: 33, scope: !12, atomGroup: 5, atomRank: 1)
!29 = !DILocation(line: 3, column: 31, scope: !12, atomGroup: 7, atomRank: 1)
!30 = !DILocation(line: 3, column: 27, scope: !12)
!31 = !DILocation(line: 3, column: 27, scope: !12, atomGroup: 6, atomRank: 2)
!32 = !DILocation(line: 3, column: 27, scope: !12, atomGroup: 6, atomRank: 1)
!33 = !DILocation(line: 3, column: 3, scope: !12)
!34 = distinct !{!34, !33, !35, !36}
!35 = !DILocation(line: 3, column: 39, scope: !12)
!36 = !{!"llvm.loop.mustprogress"}
!37 = !DILocation(line: 4, column: 10, scope: !12, atomGroup: 8, atomRank: 2)
!38 = !DILocation(line: 4, column: 3, scope: !12, atomGroup: 8, atomRank: 1)
!39 = distinct !DISubprogram(name: "many", scope: !1, file: !1, line: 6, type: !13, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!40 = !DILocation(line: 7, column: 7, scope: !39, atomGroup: 1, atomRank: 1)
!41 = !DILocation(line: 8, column: 12, scope: !39, atomGroup: 2, atomRank: 1)
!42 = !DILocation(line: 8, column: 8, scope: !39)
!43 = !DILocation(line: 8, column: 19, scope: !39)
!44 = !DILocation(line: 8, column: 23, scope: !39)
!45 = !DILocation(line: 8, column: 21, scope: !39, atomGroup: 3, atomRank: 1)
!46 = !DILocation(line: 8, column: 3, scope: !39, atomGroup: 4, atomRank: 1)
!47 = !DILocation(line: 8, column: 36, scope: !39)
!48 = !DILocation(line: 8, column: 38, scope: !39)
!49 = !DILocation(line: 8, column: 33, scope: !39)
!50 = !DILocation(line: 8, column: 33, scope: !39, atomGroup: 5, atomRank: 2)
!51 = !DILocation(line: 8, column: 33, scope: !39, atomGroup: 5, atomRank: 1)
!52 = !DILocation(line: 8, column: 31, scope: !39, atomGroup: 7, atomRank: 1)
!53 = !DILocation(line: 8, column: 27, scope: !39)
!54 = !DILocation(line: 8, column: 27, scope: !39, atomGroup: 6, atomRank: 2)
!55 = !DILocation(line: 8, column: 27, scope: !39, atomGroup: 6, atomRank: 1)
!56 = !DILocation(line: 8, column: 3, scope: !39)
!57 = distinct !{!57, !56, !58, !36}
!58 = !DILocation(line: 8, column: 39, scope: !39)
!59 = !DILocation(line: 9, column: 10, scope: !39, atomGroup: 8, atomRank: 2)
!60 = !DILocation(line: 9, column: 3, scope: !39, atomGroup: 8, atomRank: 1)
