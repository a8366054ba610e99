; ModuleID = 'calls.c'
source_filename = "calls.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @twice(i32 noundef %x) #0 !dbg !12 {
entry:
  %x.addr = alloca i32, align 4
  store i32 %x, ptr %x.addr, align 4, !tbaa !8
    #dbg_declare(ptr %x.addr, !17, !DIExpression(), !18)
  %0 = load i32, ptr %x.addr, align 4, !dbg !19, !tbaa !8
  %1 = load i32, ptr %x.addr, align 4, !dbg !20, !tbaa !8
  %add = add nsw i32 %0, %1, !dbg !21
  ret i32 %add, !dbg !22
}

; Function Attrs: nounwind uwtable
define dso_local i32 @mix(i32 noundef %x) #0 !dbg !23 {
entry:
  %x.addr = alloca i32, align 4
  store i32 %x, ptr %x.addr, align 4, !tbaa !8
    #dbg_declare(ptr %x.addr, !25, !DIExpression(), !26)
  %0 = load i32, ptr %x.addr, align 4, !dbg !27, !tbaa !8
  %shr = ashr i32 %0, 7, !dbg !28
  %1 = load i32, ptr %x.addr, align 4, !dbg !29, !tbaa !8
  %xor = xor i32 %1, %shr, !dbg !30
  store i32 %xor, ptr %x.addr, align 4, !dbg !31, !tbaa !8
  %2 = load i32, ptr %x.addr, align 4, !dbg !32, !tbaa !8
  %mul = mul nsw i32 %2, 29, !dbg !33
  store i32 %mul, ptr %x.addr, align 4, !dbg !34, !tbaa !8
  %3 = load i32, ptr %x.addr, align 4, !dbg !35, !tbaa !8
  %shr1 = ashr i32 %3, 11, !dbg !36
  %4 = load i32, ptr %x.addr, align 4, !dbg !37, !tbaa !8
  %xor2 = xor i32 %4, %shr1, !dbg !38
  store i32 %xor2, ptr %x.addr, align 4, !dbg !39, !tbaa !8
  %5 = load i32, ptr %x.addr, align 4, !dbg !40, !tbaa !8
  %mul3 = mul nsw i32 %5, 53, !dbg !41
  store i32 %mul3, ptr %x.addr, align 4, !dbg !42, !tbaa !8
  %6 = load i32, ptr %x.addr, align 4, !dbg !43, !tbaa !8
  %shr4 = ashr i32 %6, 5, !dbg !44
  %7 = load i32, ptr %x.addr, align 4, !dbg !45, !tbaa !8
  %xor5 = xor i32 %7, %shr4, !dbg !46
  store i32 %xor5, ptr %x.addr, align 4, !dbg !47, !tbaa !8
  %8 = load i32, ptr %x.addr, align 4, !dbg !48, !tbaa !8
  %mul6 = mul nsw i32 %8, 71, !dbg !49
  store i32 %mul6, ptr %x.addr, align 4, !dbg !50, !tbaa !8
  %9 = load i32, ptr %x.addr, align 4, !dbg !51, !tbaa !8
  %10 = load i32, ptr %x.addr, align 4, !dbg !52, !tbaa !8
  %shr7 = ashr i32 %10, 13, !dbg !53
  %xor8 = xor i32 %9, %shr7, !dbg !54
  ret i32 %xor8, !dbg !55
}

; Function Attrs: nounwind uwtable
define dso_local i32 @digits(i32 noundef %x, i32 noundef %base) #0 !dbg !56 {
entry:
  %retval = alloca i32, align 4
  %x.addr = alloca i32, align 4
  %base.addr = alloca i32, align 4
  %n = alloca i32, align 4
  store i32 %x, ptr %x.addr, align 4, !tbaa !8
    #dbg_declare(ptr %x.addr, !60, !DIExpression(), !63)
  store i32 %base, ptr %base.addr, align 4, !tbaa !8
    #dbg_declare(ptr %base.addr, !61, !DIExpression(), !64)
  %0 = load i32, ptr %base.addr, align 4, !dbg !65, !tbaa !8
  %cmp = icmp eq i32 %0, 1, !dbg !67
  br i1 %cmp, label %if.then, label %if.end, !dbg !68

if.then:                                          ; preds = %entry
  %1 = load i32, ptr %x.addr, align 4, !dbg !69, !tbaa !8
  store i32 %1, ptr %retval, align 4, !dbg !70
  br label %return, !dbg !70

if.end:                                           ; preds = %entry
    #dbg_declare(ptr %n, !62, !DIExpression(), !71)
  store i32 0, ptr %n, align 4, !dbg !72, !tbaa !8
  br label %for.cond, !dbg !73

for.cond:                                         ; preds = %for.inc, %if.end
  %2 = load i32, ptr %x.addr, align 4, !dbg !74, !tbaa !8
  %cmp1 = icmp sgt i32 %2, 0, !dbg !77
  br i1 %cmp1, label %for.body, label %for.end, !dbg !78

for.body:                                         ; preds = %for.cond
  %3 = load i32, ptr %x.addr, align 4, !dbg !79, !tbaa !8
  %4 = load i32, ptr %base.addr, align 4, !dbg !80, !tbaa !8
  %rem = srem i32 %3, %4, !dbg !81
  %call = call i32 @mix(i32 noundef %rem), !dbg !82
  %and = and i32 %call, 1, !dbg !83
  %5 = load i32, ptr %n, align 4, !dbg !84, !tbaa !8
  %add = add nsw i32 %5, %and, !dbg !85
  store i32 %add, ptr %n, align 4, !dbg !86, !tbaa !8
  br label %for.inc, !dbg !87

for.inc:                                          ; preds = %for.body
  %6 = load i32, ptr %base.addr, align 4, !dbg !88, !tbaa !8
  %7 = load i32, ptr %x.addr, align 4, !dbg !89, !tbaa !8
  %div = sdiv i32 %7, %6, !dbg !90
  store i32 %div, ptr %x.addr, align 4, !dbg !91, !tbaa !8
  br label %for.cond, !dbg !92, !llvm.loop !93

for.end:                                          ; preds = %for.cond
  %8 = load i32, ptr %n, align 4, !dbg !97, !tbaa !8
  store i32 %8, ptr %retval, align 4, !dbg !98
  br label %return, !dbg !98

return:                                           ; preds = %for.end, %if.then
  %9 = load i32, ptr %retval, align 4, !dbg !99
  ret i32 %9, !dbg !100
}

; Function Attrs: nounwind uwtable
define dso_local i32 @top(i32 noundef %a, i32 noundef %b) #0 !dbg !101 {
entry:
  %a.addr = alloca i32, align 4
  %b.addr = alloca i32, align 4
  store i32 %a, ptr %a.addr, align 4, !tbaa !8
    #dbg_declare(ptr %a.addr, !103, !DIExpression(), !105)
  store i32 %b, ptr %b.addr, align 4, !tbaa !8
    #dbg_declare(ptr %b.addr, !104, !DIExpression(), !106)
  %0 = load i32, ptr %a.addr, align 4, !dbg !107, !tbaa !8
  %call = call i32 @twice(i32 noundef %0), !dbg !108
  %1 = load i32, ptr %a.addr, align 4, !dbg !109, !tbaa !8
  %call1 = call i32 @mix(i32 noundef %1), !dbg !110
  %add = add nsw i32 %call, %call1, !dbg !111
  %2 = load i32, ptr %b.addr, align 4, !dbg !112, !tbaa !8
  %call2 = call i32 @mix(i32 noundef %2), !dbg !113
  %add3 = add nsw i32 %add, %call2, !dbg !114
  %3 = load i32, ptr %a.addr, align 4, !dbg !115, !tbaa !8
  %call4 = call i32 @digits(i32 noundef %3, i32 noundef 1), !dbg !116
  %add5 = add nsw i32 %add3, %call4, !dbg !117
  %4 = load i32, ptr %a.addr, align 4, !dbg !118, !tbaa !8
  %5 = load i32, ptr %b.addr, align 4, !dbg !119, !tbaa !8
  %call6 = call i32 @digits(i32 noundef %4, i32 noundef %5), !dbg !120
  %add7 = add nsw i32 %add5, %call6, !dbg !121
  ret i32 %add7, !dbg !122
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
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
!12 = distinct !DISubprogram(name: "twice", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !16, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{!15, !15}
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!16 = !{!17}
!17 = !DILocalVariable(name: "x", arg: 1, scope: !12, file: !1, line: 1, type: !15)
!18 = !DILocation(line: 1, column: 15, scope: !12)
!19 = !DILocation(line: 1, column: 27, scope: !12)
!20 = !DILocation(line: 1, column: 31, scope: !12)
!21 = !DILocation(line: 1, column: 29, scope: !12, atomGroup: 1, atomRank: 2)
!22 = !DILocation(line: 1, column: 20, scope: !12, atomGroup: 1, atomRank: 1)
!23 = distinct !DISubprogram(name: "mix", scope: !1, file: !1, line: 2, type: !13, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !24, keyInstructions: true)
!24 = !{!25}
!25 = !DILocalVariable(name: "x", arg: 1, scope: !23, file: !1, line: 2, type: !15)
!26 = !DILocation(line: 2, column: 13, scope: !23)
!27 = !DILocation(line: 3, column: 8, scope: !23)
!28 = !DILocation(line: 3, column: 10, scope: !23)
!29 = !DILocation(line: 3, column: 5, scope: !23)
!30 = !DILocation(line: 3, column: 5, scope: !23, atomGroup: 1, atomRank: 2)
!31 = !DILocation(line: 3, column: 5, scope: !23, atomGroup: 1, atomRank: 1)
!32 = !DILocation(line: 3, column: 18, scope: !23)
!33 = !DILocation(line: 3, column: 18, scope: !23, atomGroup: 2, atomRank: 2)
!34 = !DILocation(line: 3, column: 18, scope: !23, atomGroup: 2, atomRank: 1)
!35 = !DILocation(line: 3, column: 30, scope: !23)
!36 = !DILocation(line: 3, column: 32, scope: !23)
!37 = !DILocation(line: 3, column: 27, scope: !23)
!38 = !DILocation(line: 3, column: 27, scope: !23, atomGroup: 3, atomRank: 2)
!39 = !DILocation(line: 3, column: 27, scope: !23, atomGroup: 3, atomRank: 1)
!40 = !DILocation(line: 3, column: 41, scope: !23)
!41 = !DILocation(line: 3, column: 41, scope: !23, atomGroup: 4, atomRank: 2)
!42 = !DILocation(line: 3, column: 41, scope: !23, atomGroup: 4, atomRank: 1)
!43 = !DILocation(line: 3, column: 53, scope: !23)
!44 = !DILocation(line: 3, column: 55, scope: !23)
!45 = !DILocation(line: 3, column: 50, scope: !23)
!46 = !DILocation(line: 3, column: 50, scope: !23, atomGroup: 5, atomRank: 2)
!47 = !DILocation(line: 3, column: 50, scope: !23, atomGroup: 5, atomRank: 1)
!48 = !DILocation(line: 3, column: 63, scope: !23)
!49 = !DILocation(line: 3, column: 63, scope: !23, atomGroup: 6, atomRank: 2)
!50 = !DILocation(line: 3, column: 63, scope: !23, atomGroup: 6, atomRank: 1)
!51 = !DILocation(line: 4, column: 10, scope: !23)
!52 = !DILocation(line: 4, column: 14, scope: !23)
!53 = !DILocation(line: 4, column: 16, scope: !23)
!54 = !DILocation(line: 4, column: 12, scope: !23, atomGroup: 7, atomRank: 2)
!55 = !DILocation(line: 4, column: 3, scope: !23, atomGroup: 7, atomRank: 1)
!56 = distinct !DISubprogram(name: "digits", scope: !1, file: !1, line: 6, type: !57, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !59, keyInstructions: true)
!57 = !DISubroutineType(types: !58)
!58 = !{!15, !15, !15}
!59 = !{!60, !61, !62}
!60 = !DILocalVariable(name: "x", arg: 1, scope: !56, file: !1, line: 6, type: !15)
!61 = !DILocalVariable(name: "base", arg: 2, scope: !56, file: !1, line: 6, type: !15)
!62 = !DILocalVariable(name: "n", scope: !56, file: !1, line: 8, type: !15)
!63 = !DILocation(line: 6, column: 16, scope: !56)
!64 = !DILocation(line: 6, column: 23, scope: !56)
!65 = !DILocation(line: 7, column: 7, scope: !66)
!66 = distinct !DILexicalBlock(scope: !56, file: !1, line: 7, column: 7)
!67 = !DILocation(line: 7, column: 12, scope: !66, atomGroup: 1, atomRank: 2)
!68 = !DILocation(line: 7, column: 12, scope: !66, atomGroup: 1, atomRank: 1)
!69 = !DILocation(line: 7, column: 25, scope: !66, atomGroup: 2, atomRank: 2)
!70 = !DILocation(line: 7, column: 18, scope: !66, atomGroup: 2, atomRank: 1)
!71 = !DILocation(line: 8, column: 7, scope: !56)
!72 = !DILocation(line: 8, column: 7, scope: !56, atomGroup: 3, atomRank: 1)
!73 = !DILocation(line: 9, column: 3, scope: !56)
!74 = !DILocation(line: 9, column: 10, scope: !75)
!75 = distinct !DILexicalBlock(scope: !76, file: !1, line: 9, column: 3)
!76 = distinct !DILexicalBlock(scope: !56, file: !1, line: 9, column: 3)
!77 = !DILocation(line: 9, column: 12, scope: !75, atomGroup: 4, atomRank: 1)
!78 = !DILocation(line: 9, column: 3, scope: !76, atomGroup: 5, atomRank: 1)
!79 = !DILocation(line: 9, column: 37, scope: !75)
!80 = !DILocation(line: 9, column: 41, scope: !75)
!81 = !DILocation(line: 9, column: 39, scope: !75)
!82 = !DILocation(line: 9, column: 33, scope: !75)
!83 = !DILocation(line: 9, column: 47, scope: !75)
!84 = !DILocation(line: 9, column: 30, scope: !75)
!85 = !DILocation(line: 9, column: 30, scope: !75, atomGroup: 6, atomRank: 2)
!86 = !DILocation(line: 9, column: 30, scope: !75, atomGroup: 6, atomRank: 1)
!87 = !DILocation(line: 9, column: 28, scope: !75, atomGroup: 8, atomRank: 1)
!88 = !DILocation(line: 9, column: 22, scope: !75)
!89 = !DILocation(line: 9, column: 19, scope: !75)
!90 = !DILocation(line: 9, column: 19, scope: !75, atomGroup: 7, atomRank: 2)
!91 = !DILocation(line: 9, column: 19, scope: !75, atomGroup: 7, atomRank: 1)
!92 = !DILocation(line: 9, column: 3, scope: !75)
!93 = distinct !{!93, !94, !95, !96}
!94 = !DILocation(line: 9, column: 3, scope: !76)
!95 = !DILocation(line: 9, column: 49, scope: !76)
!96 = !{!"llvm.loop.mustprogress"}
!97 = !DILocation(line: 10, column: 10, scope: !56, atomGroup: 9, atomRank: 2)
!98 = !DILocation(line: 10, column: 3, scope: !56, atomGroup: 9, atomRank: 1)
!99 = !DILocation(line: 11, column: 1, scope: !56, atomGroup: 10, atomRank: 2)
!100 = !DILocation(line: 11, column: 1, scope: !56, atomGroup: 10, atomRank: 1)
!101 = distinct !DISubprogram(name: "top", scope: !1, file: !1, line: 12, type: !57, scopeLine: 12, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !102, keyInstructions: true)
!102 = !{!103, !104}
!103 = !DILocalVariable(name: "a", arg: 1, scope: !101, file: !1, line: 12, type: !15)
!104 = !DILocalVariable(name: "b", arg: 2, scope: !101, file: !1, line: 12, type: !15)
!105 = !DILocation(line: 12, column: 13, scope: !101)
!106 = !DILocation(line: 12, column: 20, scope: !101)
!107 = !DILocation(line: 13, column: 16, scope: !101)
!108 = !DILocation(line: 13, column: 10, scope: !101)
!109 = !DILocation(line: 13, column: 25, scope: !101)
!110 = !DILocation(line: 13, column: 21, scope: !101)
!111 = !DILocation(line: 13, column: 19, scope: !101)
!112 = !DILocation(line: 13, column: 34, scope: !101)
!113 = !DILocation(line: 13, column: 30, scope: !101)
!114 = !DILocation(line: 13, column: 28, scope: !101)
!115 = !DILocation(line: 13, column: 46, scope: !101)
!116 = !DILocation(line: 13, column: 39, scope: !101)
!117 = !DILocation(line: 13, column: 37, scope: !101)
!118 = !DILocation(line: 13, column: 61, scope: !101)
!119 = !DILocation(line: 13, column: 64, scope: !101)
!120 = !DILocation(line: 13, column: 54, scope: !101)
!121 = !DILocation(line: 13, column: 52, scope: !101, atomGroup: 1, atomRank: 2)
!122 = !DILocation(line: 13, column: 3, scope: !101, atomGroup: 1, atomRank: 1)
