; ModuleID = 'calls.c'
source_filename = "calls.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @twice(i32 noundef %x) #0 !dbg !12 {
entry:
  %x.addr = alloca i32, align 4
  store i32 %x, ptr %x.addr, align 4, !tbaa !8
  %0 = load i32, ptr %x.addr, align 4, !dbg !15, !tbaa !8
  %1 = load i32, ptr %x.addr, align 4, !dbg !16, !tbaa !8
  %add = add nsw i32 %0, %1, !dbg !17
  ret i32 %add, !dbg !18
}

; Function Attrs: nounwind uwtable
define dso_local i32 @mix(i32 noundef %x) #0 !dbg !19 {
entry:
  %x.addr = alloca i32, align 4
  store i32 %x, ptr %x.addr, align 4, !tbaa !8
  %0 = load i32, ptr %x.addr, align 4, !dbg !20, !tbaa !8
  %shr = ashr i32 %0, 7, !dbg !21
  %1 = load i32, ptr %x.addr, align 4, !dbg !22, !tbaa !8
  %xor = xor i32 %1, %shr, !dbg !23
  store i32 %xor, ptr %x.addr, align 4, !dbg !24, !tbaa !8
  %2 = load i32, ptr %x.addr, align 4, !dbg !25, !tbaa !8
  %mul = mul nsw i32 %2, 29, !dbg !26
  store i32 %mul, ptr %x.addr, align 4, !dbg !27, !tbaa !8
  %3 = load i32, ptr %x.addr, align 4, !dbg !28, !tbaa !8
  %shr1 = ashr i32 %3, 11, !dbg !29
  %4 = load i32, ptr %x.addr, align 4, !dbg !30, !tbaa !8
  %xor2 = xor i32 %4, %shr1, !dbg !31
  store i32 %xor2, ptr %x.addr, align 4, !dbg !32, !tbaa !8
  %5 = load i32, ptr %x.addr, align 4, !dbg !33, !tbaa !8
  %mul3 = mul nsw i32 %5, 53, !dbg !34
  store i32 %mul3, ptr %x.addr, align 4, !dbg !35, !tbaa !8
  %6 = load i32, ptr %x.addr, align 4, !dbg !36, !tbaa !8
  %shr4 = ashr i32 %6, 5, !dbg !37
  %7 = load i32, ptr %x.addr, align 4, !dbg !38, !tbaa !8
  %xor5 = xor i32 %7, %shr4, !dbg !39
  store i32 %xor5, ptr %x.addr, align 4, !dbg !40, !tbaa !8
  %8 = load i32, ptr %x.addr, align 4, !dbg !41, !tbaa !8
  %mul6 = mul nsw i32 %8, 71, !dbg !42
  store i32 %mul6, ptr %x.addr, align 4, !dbg !43, !tbaa !8
  %9 = load i32, ptr %x.addr, align 4, !dbg !44, !tbaa !8
  %10 = load i32, ptr %x.addr, align 4, !dbg !45, !tbaa !8
  %shr7 = ashr i32 %10, 13, !dbg !46
  %xor8 = xor i32 %9, %shr7, !dbg !47
  ret i32 %xor8, !dbg !48
}

; Function Attrs: nounwind uwtable
define dso_local i32 @digits(i32 noundef %x, i32 noundef %base) #0 !dbg !49 {
entry:
  %retval = alloca i32, align 4
  %x.addr = alloca i32, align 4
  %base.addr = alloca i32, align 4
  %n = alloca i32, align 4
  store i32 %x, ptr %x.addr, align 4, !tbaa !8
  store i32 %base, ptr %base.addr, align 4, !tbaa !8
  %0 = load i32, ptr %base.addr, align 4, !dbg !50, !tbaa !8
  %cmp = icmp eq i32 %0, 1, !dbg !51
  br i1 %cmp, label %if.then, label %if.end, !dbg !52

if.then:                                          ; preds = %entry
  %1 = load i32, ptr %x.addr, align 4, !dbg !53, !tbaa !8
  store i32 %1, ptr %retval, align 4, !dbg !54
  br label %return, !dbg !54

if.end:                                           ; preds = %entry
  store i32 0, ptr %n, align 4, !dbg !55, !tbaa !8
  br label %for.cond, !dbg !56

for.cond:                                         ; preds = %for.inc, %if.end
  %2 = load i32, ptr %x.addr, align 4, !dbg !57, !tbaa !8
  %cmp1 = icmp sgt i32 %2, 0, !dbg !58
  br i1 %cmp1, label %for.body, label %for.end, !dbg !59

for.body:                                         ; preds = %for.cond
  %3 = load i32, ptr %x.addr, align 4, !dbg !60, !tbaa !8
  %4 = load i32, ptr %base.addr, align 4, !dbg !61, !tbaa !8
  %rem = srem i32 %3, %4, !dbg !62
  %call = call i32 @mix(i32 noundef %rem), !dbg !63
  %and = and i32 %call, 1, !dbg !64
  %5 = load i32, ptr %n, align 4, !dbg !65, !tbaa !8
  %add = add nsw i32 %5, %and, !dbg !66
  store i32 %add, ptr %n, align 4, !dbg !67, !tbaa !8
  br label %for.inc, !dbg !68

for.inc:                                          ; preds = %for.body
  %6 = load i32, ptr %base.addr, align 4, !dbg !69, !tbaa !8
  %7 = load i32, ptr %x.addr, align 4, !dbg !70, !tbaa !8
  %div = sdiv i32 %7, %6, !dbg !71
  store i32 %div, ptr %x.addr, align 4, !dbg !72, !tbaa !8
  br label %for.cond, !dbg !56, !llvm.loop !73

for.end:                                          ; preds = %for.cond
  %8 = load i32, ptr %n, align 4, !dbg !76, !tbaa !8
  store i32 %8, ptr %retval, align 4, !dbg !77
  br label %return, !dbg !77

return:                                           ; preds = %for.end, %if.then
  %9 = load i32, ptr %retval, align 4, !dbg !78
  ret i32 %9, !dbg !79
}

; Function Attrs: nounwind uwtable
define dso_local i32 @top(i32 noundef %a, i32 noundef %b) #0 !dbg !80 {
entry:
  %a.addr = alloca i32, align 4
  %b.addr = alloca i32, align 4
  store i32 %a, ptr %a.addr, align 4, !tbaa !8
  store i32 %b, ptr %b.addr, align 4, !tbaa !8
  %0 = load i32, ptr %a.addr, align 4, !dbg !81, !tbaa !8
  %call = call i32 @twice(i32 noundef %0), !dbg !82
  %1 = load i32, ptr %a.addr, align 4, !dbg !83, !tbaa !8
  %call1 = call i32 @mix(i32 noundef %1), !dbg !84
  %add = add nsw i32 %call, %call1, !dbg !85
  %2 = load i32, ptr %b.addr, align 4, !dbg !86, !tbaa !8
  %call2 = call i32 @mix(i32 noundef %2), !dbg !87
  %add3 = add nsw i32 %add, %call2, !dbg !88
  %3 = load i32, ptr %a.addr, align 4, !dbg !89, !tbaa !8
  %call4 = call i32 @digits(i32 noundef %3, i32 noundef 1), !dbg !90
  %add5 = add nsw i32 %add3, %call4, !dbg !91
  %4 = load i32, ptr %a.addr, align 4, !dbg !92, !tbaa !8
  %5 = load i32, ptr %b.addr, align 4, !dbg !93, !tbaa !8
  %call6 = call i32 @digits(i32 noundef %4, i32 noundef %5), !dbg !94
  %add7 = add nsw i32 %add5, %call6, !dbg !95
  ret i32 %add7, !dbg !96
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: LineTablesOnly, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "calls.c", directory: ".", checksumkind: CSK_MD5, checksum: "31d419fbd15309b404960b5a396bd3a9")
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
!12 = distinct !DISubprogram(name: "twice", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{}
!15 = !DILocation(line: 1, column: 27, scope: !12)
!16 = !DILocation(line: 1, column: 31, scope: !12)
!17 = !DILocation(line: 1, column: 29, scope: !12, atomGroup: 1, atomRank: 2)
!18 = !DILocation(line: 1, column: 20, scope: !12, atomGroup: 1, atomRank: 1)
!19 = distinct !DISubprogram(name: "mix", scope: !1, file: !1, line: 2, type: !13, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!20 = !DILocation(line: 3, column: 8, scope: !19)
!21 = !DILocation(line: 3, column: 10, scope: !19)
!22 = !DILocation(line: 3, column: 5, scope: !19)
!23 = !DILocation(line: 3, column: 5, scope: !19, atomGroup: 1, atomRank: 2)
!24 = !DILocation(line: 3, column: 5, scope: !19, atomGroup: 1, atomRank: 1)
!25 = !DILocation(line: 3, column: 18, scope: !19)
!26 = !DILocation(line: 3, column: 18, scope: !19, atomGroup: 2, atomRank: 2)
!27 = !DILocation(line: 3, column: 18, scope: !19, atomGroup: 2, atomRank: 1)
!28 = !DILocation(line: 3, column: 30, scope: !19)
!29 = !DILocation(line: 3, column: 32, scope: !19)
!30 = !DILocation(line: 3, column: 27, scope: !19)
!31 = !DILocation(line: 3, column: 27, scope: !19, atomGroup: 3, atomRank: 2)
!32 = !DILocation(line: 3, column: 27, scope: !19, atomGroup: 3, atomRank: 1)
!33 = !DILocation(line: 3, column: 41, scope: !19)
!34 = !DILocation(line: 3, column: 41, scope: !19, atomGroup: 4, atomRank: 2)
!35 = !DILocation(line: 3, column: 41, scope: !19, atomGroup: 4, atomRank: 1)
!36 = !DILocation(line: 3, column: 53, scope: !19)
!37 = !DILocation(line: 3, column: 55, scope: !19)
!38 = !DILocation(line: 3, column: 50, scope: !19)
!39 = !DILocation(line: 3, column: 50, scope: !19, atomGroup: 5, atomRank: 2)
!40 = !DILocation(line: 3, column: 50, scope: !19, atomGroup: 5, atomRank: 1)
!41 = !DILocation(line: 3, column: 63, scope: !19)
!42 = !DILocation(line: 3, column: 63, scope: !19, atomGroup: 6, atomRank: 2)
!43 = !DILocation(line: 3, column: 63, scope: !19, atomGroup: 6, atomRank: 1)
!44 = !DILocation(line: 4, column: 10, scope: !19)
!45 = !DILocation(line: 4, column: 14, scope: !19)
!46 = !DILocation(line: 4, column: 16, scope: !19)
!47 = !DILocation(line: 4, column: 12, scope: !19, atomGroup: 7, atomRank: 2)
!48 = !DILocation(line: 4, column: 3, scope: !19, atomGroup: 7, atomRank: 1)
!49 = distinct !DISubprogram(name: "digits", scope: !1, file: !1, line: 6, type: !13, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!50 = !DILocation(line: 7, column: 7, scope: !49)
!51 = !DILocation(line: 7, column: 12, scope: !49, atomGroup: 1, atomRank: 2)
!52 = !DILocation(line: 7, column: 12, scope: !49, atomGroup: 1, atomRank: 1)
!53 = !DILocation(line: 7, column: 25, scope: !49, atomGroup: 2, atomRank: 2)
!54 = !DILocation(line: 7, column: 18, scope: !49, atomGroup: 2, atomRank: 1)
!55 = !DILocation(line: 8, column: 7, scope: !49, atomGroup: 3, atomRank: 1)
!56 = !DILocation(line: 9, column: 3, scope: !49)
!57 = !DILocation(line: 9, column: 10, scope: !49)
!58 = !DILocation(line: 9, column: 12, scope: !49, atomGroup: 4, atomRank: 1)
!59 = !DILocation(line: 9, column: 3, scope: !49, atomGroup: 5, atomRank: 1)
!60 = !DILocation(line: 9, column: 37, scope: !49)
!61 = !DILocation(line: 9, column: 41, scope: !49)
!62 = !DILocation(line: 9, column: 39, scope: !49)
!63 = !DILocation(line: 9, column: 33, scope: !49)
!64 = !DILocation(line: 9, column: 47, scope: !49)
!65 = !DILocation(line: 9, column: 30, scope: !49)
!66 = !DILocation(line: 9, column: 30, scope: !49, atomGroup: 6, atomRank: 2)
!67 = !DILocation(line: 9, column: 30, scope: !49, atomGroup: 6, atomRank: 1)
!68 = !DILocation(line: 9, column: 28, scope: !49, atomGroup: 8, atomRank: 1)
!69 = !DILocation(line: 9, column: 22, scope: !49)
!70 = !DILocation(line: 9, column: 19, scope: !49)
!71 = !DILocation(line: 9, column: 19, scope: !49, atomGroup: 7, atomRank: 2)
!72 = !DILocation(line: 9, column: 19, scope: !49, atomGroup: 7, atomRank: 1)
!73 = distinct !{!73, !56, !74, !75}
!74 = !DILocation(line: 9, column: 49, scope: !49)
!75 = !{!"llvm.loop.mustprogress"}
!76 = !DILocation(line: 10, column: 10, scope: !49, atomGroup: 9, atomRank: 2)
!77 = !DILocation(line: 10, column: 3, scope: !49, atomGroup: 9, atomRank: 1)
!78 = !DILocation(line: 11, column: 1, scope: !49, atomGroup: 10, atomRank: 2)
!79 = !DILocation(line: 11, column: 1, scope: !49, atomGroup: 10, atomRank: 1)
!80 = distinct !DISubprogram(name: "top", scope: !1, file: !1, line: 12, type: !13, scopeLine: 12, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, keyInstructions: true)
!81 = !DILocation(line: 13, column: 16, scope: !80)
!82 = !DILocation(line: 13, column: 10, scope: !80)
!83 = !DILocation(line: 13, column: 25, scope: !80)
!84 = !DILocation(line: 13, column: 21, scope: !80)
!85 = !DILocation(line: 13, column: 19, scope: !80)
!86 = !DILocation(line: 13, column: 34, scope: !80)
!87 = !DILocation(line: 13, column: 30, scope: !80)
!88 = !DILocation(line: 13, column: 28, scope: !80)
!89 = !DILocation(line: 13, column: 46, scope: !80)
!90 = !DILocation(line: 13, column: 39, scope: !80)
!91 = !DILocation(line: 13, column: 37, scope: !80)
!92 = !DILocation(line: 13, column: 61, scope: !80)
!93 = !DILocation(line: 13, column: 64, scope: !80)
!94 = !DILocation(line: 13, column: 54, scope: !80)
!95 = !DILocation(line: 13, column: 52, scope: !80, atomGroup: 1, atomRank: 2)
!96 = !DILocation(line: 13, column: 3, scope: !80, atomGroup: 1, atomRank: 1)
