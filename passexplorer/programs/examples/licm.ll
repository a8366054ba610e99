; ModuleID = 'licm.c'
source_filename = "licm.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local void @hoist(ptr noundef %a, i32 noundef %n, i32 noundef %x, i32 noundef %y) #0 !dbg !12 {
entry:
  %a.addr = alloca ptr, align 8
  %n.addr = alloca i32, align 4
  %x.addr = alloca i32, align 4
  %y.addr = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %a, ptr %a.addr, align 8, !tbaa !15
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
  store i32 %x, ptr %x.addr, align 4, !tbaa !8
  store i32 %y, ptr %y.addr, align 4, !tbaa !8
  store i32 0, ptr %i, align 4, !dbg !18, !tbaa !8
  br label %for.cond, !dbg !19

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !20, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !21, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !22
  br i1 %cmp, label %for.body, label %for.end, !dbg !23

for.body:                                         ; preds = %for.cond
  %2 = load i32, ptr %x.addr, align 4, !dbg !24, !tbaa !8
  %3 = load i32, ptr %y.addr, align 4, !dbg !25, !tbaa !8
  %mul = mul nsw i32 %2, %3, !dbg !26
  %4 = load ptr, ptr %a.addr, align 8, !dbg !27, !tbaa !15
  %5 = load i32, ptr %i, align 4, !dbg !28, !tbaa !8
  %idxprom = sext i32 %5 to i64, !dbg !27
  %arrayidx = getelementptr inbounds i32, ptr %4, i64 %idxprom, !dbg !27
  store i32 %mul, ptr %arrayidx, align 4, !dbg !29, !tbaa !8
  br label %for.inc, !dbg !30

for.inc:                                          ; preds = %for.body
  %6 = load i32, ptr %i, align 4, !dbg !31, !tbaa !8
  %inc = add nsw i32 %6, 1, !dbg !32
  store i32 %inc, ptr %i, align 4, !dbg !33, !tbaa !8
  br label %for.cond, !dbg !34, !llvm.loop !35

for.end:                                          ; preds = %for.cond
  ret void, !dbg !37
}

; Function Attrs: nounwind uwtable
define dso_local void @promote(ptr noalias noundef %sum, ptr noalias noundef %a, i32 noundef %n) #0 !dbg !38 {
entry:
  %sum.addr = alloca ptr, align 8
  %a.addr = alloca ptr, align 8
  %n.addr = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %sum, ptr %sum.addr, align 8, !tbaa !15
  store ptr %a, ptr %a.addr, align 8, !tbaa !15
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
  store i32 0, ptr %i, align 4, !dbg !39, !tbaa !8
  br label %for.cond, !dbg !40

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !41, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !42, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !43
  br i1 %cmp, label %for.body, label %for.end, !dbg !44

for.body:                                         ; preds = %for.cond
  %2 = load ptr, ptr %a.addr, align 8, !dbg !45, !tbaa !15
  %3 = load i32, ptr %i, align 4, !dbg !46, !tbaa !8
  %idxprom = sext i32 %3 to i64, !dbg !45
  %arrayidx = getelementptr inbounds i32, ptr %2, i64 %idxprom, !dbg !45
  %4 = load i32, ptr %arrayidx, align 4, !dbg !45, !tbaa !8
  %5 = load ptr, ptr %sum.addr, align 8, !dbg !47, !tbaa !15
  %6 = load i32, ptr %5, align 4, !dbg !48, !tbaa !8
  %add = add nsw i32 %6, %4, !dbg !49
  store i32 %add, ptr %5, align 4, !dbg !50, !tbaa !8
  br label %for.inc, !dbg !51

for.inc:                                          ; preds = %for.body
  %7 = load i32, ptr %i, align 4, !dbg !52, !tbaa !8
  %inc = add nsw i32 %7, 1, !dbg !53
  store i32 %inc, ptr %i, align 4, !dbg !54, !tbaa !8
  br label %for.cond, !dbg !55, !llvm.loop !56

for.end:                                          ; preds = %for.cond
  ret void, !dbg !58
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "licm.c", directory: ".", checksumkind: CSK_MD5, checksum: "9ccf0f08dbd7355334ebeb3552d7072b")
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
!12 = distinct !DISubprogram(name: "hoist", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = !{!16, !16, i64 0}
!16 = !{!"p1 int", !17, i64 0}
!17 = !{!"any pointer", !10, i64 0}
!18 = !DILocation(line: 2, column: 12, scope: !12, atomGroup: 1, atomRank: 1)
!19 = !DILocation(line: 2, column: 8, scope: !12)
!20 = !DILocation(line: 2, column: 19, scope: !12)
!21 = !DILocation(line: 2, column: 23, scope: !12)
!22 = !DILocation(line: 2, column: 21, scope: !12, atomGroup: 2, atomRank: 1)
!23 = !DILocation(line: 2, column: 3, scope: !12, atomGroup: 3, atomRank: 1)
!24 = !DILocation(line: 2, column: 38, scope: !12)
!25 = !DILocation(line: 2, column: 42, scope: !12)
!26 = !DILocation(line: 2, column: 40, scope: !12, atomGroup: 4, atomRank: 2)
!27 = !DILocation(line: 2, column: 31, scope: !12)
!28 = !DILocation(line: 2, column: 33, scope: !12)
!29 = !DILocation(line: 2, column: 36, scope: !12, atomGroup: 4, atomRank: 1)
!30 = !DILocation(line: 2, column: 31, scope: !12, atomGroup: 6, atomRank: 1)
!31 = !DILocation(line: 2, column: 27, scope: !12)
!32 = !DILocation(line: 2, column: 27, scope: !12, atomGroup: 5, atomRank: 2)
!33 = !DILocation(line: 2, column: 27, scope: !12, atomGroup: 5, atomRank: 1)
!34 = !DILocation(line: 2, column: 3, scope: !12)
!35 = distinct !{!35, !34, !25, !36}
!36 = !{!"llvm.loop.mustprogress"}
!37 = !DILocation(line: 3, column: 1, scope: !12, atomGroup: 7, atomRank: 1)
!38 = distinct !DISubprogram(name: "promote", scope: !1, file: !1, line: 4, type: !13, scopeLine: 4, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!39 = !DILocation(line: 5, column: 12, scope: !38, atomGroup: 1, atomRank: 1)
!40 = !DILocation(line: 5, column: 8, scope: !38)
!41 = !DILocation(line: 5, column: 19, scope: !38)
!42 = !DILocation(line: 5, column: 23, scope: !38)
!43 = !DILocation(line: 5, column: 21, scope: !38, atomGroup: 2, atomRank: 1)
!44 = !DILocation(line: 5, column: 3, scope: !38, atomGroup: 3, atomRank: 1)
!45 = !DILocation(line: 5, column: 39, scope: !38)
!46 = !DILocation(line: 5, column: 41, scope: !38)
!47 = !DILocation(line: 5, column: 32, scope: !38)
!48 = !DILocation(line: 5, column: 36, scope: !38)
!49 = !DILocation(line: 5, column: 36, scope: !38, atomGroup: 4, atomRank: 2)
!50 = !DILocation(line: 5, column: 36, scope: !38, atomGroup: 4, atomRank: 1)
!51 = !DILocation(line: 5, column: 31, scope: !38, atomGroup: 6, atomRank: 1)
!52 = !DILocation(line: 5, column: 27, scope: !38)
!53 = !DILocation(line: 5, column: 27, scope: !38, atomGroup: 5, atomRank: 2)
!54 = !DILocation(line: 5, column: 27, scope: !38, atomGroup: 5, atomRank: 1)
!55 = !DILocation(line: 5, column: 3, scope: !38)
!56 = distinct !{!56, !55, !57, !36}
!57 = !DILocation(line: 5, column: 42, scope: !38)
!58 = !DILocation(line: 6, column: 1, scope: !38, atomGroup: 7, atomRank: 1)
