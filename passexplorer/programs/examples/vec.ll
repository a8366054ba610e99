; ModuleID = 'vec.c'
source_filename = "vec.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local void @add(ptr noalias noundef %a, ptr noalias noundef %b, i32 noundef %n) #0 !dbg !12 {
entry:
  %a.addr = alloca ptr, align 8
  %b.addr = alloca ptr, align 8
  %n.addr = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %a, ptr %a.addr, align 8, !tbaa !15
  store ptr %b, ptr %b.addr, align 8, !tbaa !15
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
  store i32 0, ptr %i, align 4, !dbg !18, !tbaa !8
  br label %for.cond, !dbg !19

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !20, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !21, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !22
  br i1 %cmp, label %for.body, label %for.end, !dbg !23

for.body:                                         ; preds = %for.cond
  %2 = load ptr, ptr %b.addr, align 8, !dbg !24, !tbaa !15
  %3 = load i32, ptr %i, align 4, !dbg !25, !tbaa !8
  %idxprom = sext i32 %3 to i64, !dbg !24
  %arrayidx = getelementptr inbounds float, ptr %2, i64 %idxprom, !dbg !24
  %4 = load float, ptr %arrayidx, align 4, !dbg !24, !tbaa !26
  %5 = load ptr, ptr %a.addr, align 8, !dbg !28, !tbaa !15
  %6 = load i32, ptr %i, align 4, !dbg !29, !tbaa !8
  %idxprom1 = sext i32 %6 to i64, !dbg !28
  %arrayidx2 = getelementptr inbounds float, ptr %5, i64 %idxprom1, !dbg !28
  %7 = load float, ptr %arrayidx2, align 4, !dbg !30, !tbaa !26
  %add = fadd float %7, %4, !dbg !31
  store float %add, ptr %arrayidx2, align 4, !dbg !32, !tbaa !26
  br label %for.inc, !dbg !33

for.inc:                                          ; preds = %for.body
  %8 = load i32, ptr %i, align 4, !dbg !34, !tbaa !8
  %inc = add nsw i32 %8, 1, !dbg !35
  store i32 %inc, ptr %i, align 4, !dbg !36, !tbaa !8
  br label %for.cond, !dbg !37, !llvm.loop !38

for.end:                                          ; preds = %for.cond
  ret void, !dbg !41
}

; Function Attrs: nounwind uwtable
define dso_local float @sum(ptr noundef %a, i32 noundef %n) #0 !dbg !42 {
entry:
  %a.addr = alloca ptr, align 8
  %n.addr = alloca i32, align 4
  %s = alloca float, align 4
  %i = alloca i32, align 4
  store ptr %a, ptr %a.addr, align 8, !tbaa !15
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
  store float 0.000000e+00, ptr %s, align 4, !dbg !43, !tbaa !26
  store i32 0, ptr %i, align 4, !dbg !44, !tbaa !8
  br label %for.cond, !dbg !45

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !46, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !47, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !48
  br i1 %cmp, label %for.body, label %for.end, !dbg !49

for.body:                                         ; preds = %for.cond
  %2 = load ptr, ptr %a.addr, align 8, !dbg !50, !tbaa !15
  %3 = load i32, ptr %i, align 4, !dbg !51, !tbaa !8
  %idxprom = sext i32 %3 to i64, !dbg !50
  %arrayidx = getelementptr inbounds float, ptr %2, i64 %idxprom, !dbg !50
  %4 = load float, ptr %arrayidx, align 4, !dbg !50, !tbaa !26
  %5 = load float, ptr %s, align 4, !dbg !52, !tbaa !26
  %add = fadd float %5, %4, !dbg !53
  store float %add, ptr %s, align 4, !dbg !54, !tbaa !26
  br label %for.inc, !dbg !55

for.inc:                                          ; preds = %for.body
  %6 = load i32, ptr %i, align 4, !dbg !56, !tbaa !8
  %inc = add nsw i32 %6, 1, !dbg !57
  store i32 %inc, ptr %i, align 4, !dbg !58, !tbaa !8
  br label %for.cond, !dbg !59, !llvm.loop !60

for.end:                                          ; preds = %for.cond
  %7 = load float, ptr %s, align 4, !dbg !62, !tbaa !26
  ret float %7, !dbg !63
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "vec.c", directory: ".", checksumkind: CSK_MD5, checksum: "d7f6627f73e981325af4b7a62e187af3")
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
!12 = distinct !DISubprogram(name: "add", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = !{!16, !16, i64 0}
!16 = !{!"p1 float", !17, i64 0}
!17 = !{!"any pointer", !10, i64 0}
!18 = !DILocation(line: 2, column: 12, scope: !12, atomGroup: 1, atomRank: 1)
!19 = !DILocation(line: 2, column: 8, scope: !12)
!20 = !DILocation(line: 2, column: 19, scope: !12)
!21 = !DILocation(line: 2, column: 23, scope: !12)
!22 = !DILocation(line: 2, column: 21, scope: !12, atomGroup: 2, atomRank: 1)
!23 = !DILocation(line: 2, column: 3, scope: !12, atomGroup: 3, atomRank: 1)
!24 = !DILocation(line: 2, column: 39, scope: !12)
!25 = !DILocation(line: 2, column: 41, scope: !12)
!26 = !{!27, !27, i64 0}
!27 = !{!"float", !10, i64 0}
!28 = !DILocation(line: 2, column: 31, scope: !12)
!29 = !DILocation(line: 2, column: 33, scope: !12)
!30 = !DILocation(line: 2, column: 36, scope: !12)
!31 = !DILocation(line: 2, column: 36, scope: !12, atomGroup: 4, atomRank: 2)
!32 = !DILocation(line: 2, column: 36, scope: !12, atomGroup: 4, atomRank: 1)
!33 = !DILocation(line: 2, column: 31, scope: !12, atomGroup: 6, atomRank: 1)
!34 = !DILocation(line: 2, column: 27, scope: !12)
!35 = !DILocation(line: 2, column: 27, scope: !12, atomGroup: 5, atomRank: 2)
!36 = !DILocation(line: 2, column: 27, scope: !12, atomGroup: 5, atomRank: 1)
!37 = !DILocation(line: 2, column: 3, scope: !12)
!38 = distinct !{!38, !37, !39, !40}
!39 = !DILocation(line: 2, column: 42, scope: !12)
!40 = !{!"llvm.loop.mustprogress"}
!41 = !DILocation(line: 3, column: 1, scope: !12, atomGroup: 7, atomRank: 1)
!42 = distinct !DISubprogram(name: "sum", scope: !1, file: !1, line: 4, type: !13, scopeLine: 4, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!43 = !DILocation(line: 5, column: 9, scope: !42, atomGroup: 1, atomRank: 1)
!44 = !DILocation(line: 6, column: 12, scope: !42, atomGroup: 2, atomRank: 1)
!45 = !DILocation(line: 6, column: 8, scope: !42)
!46 = !DILocation(line: 6, column: 19, scope: !42)
!47 = !DILocation(line: 6, column: 23, scope: !42)
!48 = !DILocation(line: 6, column: 21, scope: !42, atomGroup: 3, atomRank: 1)
!49 = !DILocation(line: 6, column: 3, scope: !42, atomGroup: 4, atomRank: 1)
!50 = !DILocation(line: 6, column: 36, scope: !42)
!51 = !DILocation(line: 6, column: 38, scope: !42)
!52 = !DILocation(line: 6, column: 33, scope: !42)
!53 = !DILocation(line: 6, column: 33, scope: !42, atomGroup: 5, atomRank: 2)
!54 = !DILocation(line: 6, column: 33, scope: !42, atomGroup: 5, atomRank: 1)
!55 = !DILocation(line: 6, column: 31, scope: !42, atomGroup: 7, atomRank: 1)
!56 = !DILocation(line: 6, column: 27, scope: !42)
!57 = !DILocation(line: 6, column: 27, scope: !42, atomGroup: 6, atomRank: 2)
!58 = !DILocation(line: 6, column: 27, scope: !42, atomGroup: 6, atomRank: 1)
!59 = !DILocation(line: 6, column: 3, scope: !42)
!60 = distinct !{!60, !59, !61, !40}
!61 = !DILocation(line: 6, column: 39, scope: !42)
!62 = !DILocation(line: 7, column: 10, scope: !42, atomGroup: 8, atomRank: 2)
!63 = !DILocation(line: 7, column: 3, scope: !42, atomGroup: 8, atomRank: 1)
