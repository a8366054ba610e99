; ModuleID = 'gvn.c'
source_filename = "gvn.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @full(i32 noundef %a, i32 noundef %b, i32 noundef %c) #0 !dbg !12 {
entry:
  %retval = alloca i32, align 4
  %a.addr = alloca i32, align 4
  %b.addr = alloca i32, align 4
  %c.addr = alloca i32, align 4
  %x = alloca i32, align 4
  store i32 %a, ptr %a.addr, align 4, !tbaa !8
  store i32 %b, ptr %b.addr, align 4, !tbaa !8
  store i32 %c, ptr %c.addr, align 4, !tbaa !8
  %0 = load i32, ptr %a.addr, align 4, !dbg !15, !tbaa !8
  %1 = load i32, ptr %b.addr, align 4, !dbg !16, !tbaa !8
  %mul = mul nsw i32 %0, %1, !dbg !17
  store i32 %mul, ptr %x, align 4, !dbg !18, !tbaa !8
  %2 = load i32, ptr %c.addr, align 4, !dbg !19, !tbaa !8
  %tobool = icmp ne i32 %2, 0, !dbg !20
  br i1 %tobool, label %if.then, label %if.end, !dbg !21

if.then:                                          ; preds = %entry
  %3 = load i32, ptr %x, align 4, !dbg !22, !tbaa !8
  %4 = load i32, ptr %b.addr, align 4, !dbg !23, !tbaa !8
  %5 = load i32, ptr %a.addr, align 4, !dbg !24, !tbaa !8
  %mul1 = mul nsw i32 %4, %5, !dbg !25
  %add = add nsw i32 %3, %mul1, !dbg !26
  store i32 %add, ptr %retval, align 4, !dbg !27
  br label %return, !dbg !27

if.end:                                           ; preds = %entry
  %6 = load i32, ptr %x, align 4, !dbg !28, !tbaa !8
  store i32 %6, ptr %retval, align 4, !dbg !29
  br label %return, !dbg !29

return:                                           ; preds = %if.end, %if.then
  %7 = load i32, ptr %retval, align 4, !dbg !30
  ret i32 %7, !dbg !31
}

; Function Attrs: nounwind uwtable
define dso_local i32 @pre(ptr noundef %p, i32 noundef %c) #0 !dbg !32 {
entry:
  %p.addr = alloca ptr, align 8
  %c.addr = alloca i32, align 4
  %x = alloca i32, align 4
  store ptr %p, ptr %p.addr, align 8, !tbaa !33
  store i32 %c, ptr %c.addr, align 4, !tbaa !8
  store i32 0, ptr %x, align 4, !dbg !36, !tbaa !8
  %0 = load i32, ptr %c.addr, align 4, !dbg !37, !tbaa !8
  %tobool = icmp ne i32 %0, 0, !dbg !38
  br i1 %tobool, label %if.then, label %if.end, !dbg !39

if.then:                                          ; preds = %entry
  %1 = load ptr, ptr %p.addr, align 8, !dbg !40, !tbaa !33
  %2 = load i32, ptr %1, align 4, !dbg !41, !tbaa !8
  store i32 %2, ptr %x, align 4, !dbg !42, !tbaa !8
  br label %if.end, !dbg !43

if.end:                                           ; preds = %if.then, %entry
  %3 = load i32, ptr %x, align 4, !dbg !44, !tbaa !8
  %4 = load ptr, ptr %p.addr, align 8, !dbg !45, !tbaa !33
  %5 = load i32, ptr %4, align 4, !dbg !46, !tbaa !8
  %add = add nsw i32 %3, %5, !dbg !47
  ret i32 %add, !dbg !48
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "gvn.c", directory: ".", checksumkind: CSK_MD5, checksum: "6909f195a9341dece93f164bb8997d18")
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
!12 = distinct !DISubprogram(name: "full", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = !DILocation(line: 2, column: 11, scope: !12)
!16 = !DILocation(line: 2, column: 15, scope: !12)
!17 = !DILocation(line: 2, column: 13, scope: !12, atomGroup: 1, atomRank: 2)
!18 = !DILocation(line: 2, column: 7, scope: !12, atomGroup: 1, atomRank: 1)
!19 = !DILocation(line: 3, column: 7, scope: !12)
!20 = !DILocation(line: 3, column: 7, scope: !12, atomGroup: 2, atomRank: 2)
!21 = !DILocation(line: 3, column: 7, scope: !12, atomGroup: 2, atomRank: 1)
!22 = !DILocation(line: 3, column: 17, scope: !12)
!23 = !DILocation(line: 3, column: 21, scope: !12)
!24 = !DILocation(line: 3, column: 25, scope: !12)
!25 = !DILocation(line: 3, column: 23, scope: !12)
!26 = !DILocation(line: 3, column: 19, scope: !12, atomGroup: 3, atomRank: 2)
!27 = !DILocation(line: 3, column: 10, scope: !12, atomGroup: 3, atomRank: 1)
!28 = !DILocation(line: 4, column: 10, scope: !12, atomGroup: 4, atomRank: 2)
!29 = !DILocation(line: 4, column: 3, scope: !12, atomGroup: 4, atomRank: 1)
!30 = !DILocation(line: 5, column: 1, scope: !12, atomGroup: 5, atomRank: 2)
!31 = !DILocation(line: 5, column: 1, scope: !12, atomGroup: 5, atomRank: 1)
!32 = distinct !DISubprogram(name: "pre", scope: !1, file: !1, line: 6, type: !13, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!33 = !{!34, !34, i64 0}
!34 = !{!"p1 int", !35, i64 0}
!35 = !{!"any pointer", !10, i64 0}
!36 = !DILocation(line: 7, column: 7, scope: !32, atomGroup: 1, atomRank: 1)
!37 = !DILocation(line: 8, column: 7, scope: !32)
!38 = !DILocation(line: 8, column: 7, scope: !32, atomGroup: 2, atomRank: 2)
!39 = !DILocation(line: 8, column: 7, scope: !32, atomGroup: 2, atomRank: 1)
!40 = !DILocation(line: 8, column: 15, scope: !32)
!41 = !DILocation(line: 8, column: 14, scope: !32, atomGroup: 3, atomRank: 2)
!42 = !DILocation(line: 8, column: 12, scope: !32, atomGroup: 3, atomRank: 1)
!43 = !DILocation(line: 8, column: 10, scope: !32)
!44 = !DILocation(line: 9, column: 10, scope: !32)
!45 = !DILocation(line: 9, column: 15, scope: !32)
!46 = !DILocation(line: 9, column: 14, scope: !32)
!47 = !DILocation(line: 9, column: 12, scope: !32, atomGroup: 4, atomRank: 2)
!48 = !DILocation(line: 9, column: 3, scope: !32, atomGroup: 4, atomRank: 1)
