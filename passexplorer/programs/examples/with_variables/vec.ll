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
  store ptr %a, ptr %a.addr, align 8, !tbaa !28
    #dbg_declare(ptr %a.addr, !23, !DIExpression(), !31)
  store ptr %b, ptr %b.addr, align 8, !tbaa !28
    #dbg_declare(ptr %b.addr, !24, !DIExpression(), !32)
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
    #dbg_declare(ptr %n.addr, !25, !DIExpression(), !33)
    #dbg_declare(ptr %i, !26, !DIExpression(), !34)
  store i32 0, ptr %i, align 4, !dbg !35, !tbaa !8
  br label %for.cond, !dbg !36

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !37, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !39, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !40
  br i1 %cmp, label %for.body, label %for.end, !dbg !41

for.body:                                         ; preds = %for.cond
  %2 = load ptr, ptr %b.addr, align 8, !dbg !42, !tbaa !28
  %3 = load i32, ptr %i, align 4, !dbg !43, !tbaa !8
  %idxprom = sext i32 %3 to i64, !dbg !42
  %arrayidx = getelementptr inbounds float, ptr %2, i64 %idxprom, !dbg !42
  %4 = load float, ptr %arrayidx, align 4, !dbg !42, !tbaa !44
  %5 = load ptr, ptr %a.addr, align 8, !dbg !46, !tbaa !28
  %6 = load i32, ptr %i, align 4, !dbg !47, !tbaa !8
  %idxprom1 = sext i32 %6 to i64, !dbg !46
  %arrayidx2 = getelementptr inbounds float, ptr %5, i64 %idxprom1, !dbg !46
  %7 = load float, ptr %arrayidx2, align 4, !dbg !48, !tbaa !44
  %add = fadd float %7, %4, !dbg !49
  store float %add, ptr %arrayidx2, align 4, !dbg !50, !tbaa !44
  br label %for.inc, !dbg !51

for.inc:                                          ; preds = %for.body
  %8 = load i32, ptr %i, align 4, !dbg !52, !tbaa !8
  %inc = add nsw i32 %8, 1, !dbg !53
  store i32 %inc, ptr %i, align 4, !dbg !54, !tbaa !8
  br label %for.cond, !dbg !55, !llvm.loop !56

for.end:                                          ; preds = %for.cond
  ret void, !dbg !60
}

; Function Attrs: nounwind uwtable
define dso_local float @sum(ptr noundef %a, i32 noundef %n) #0 !dbg !61 {
entry:
  %a.addr = alloca ptr, align 8
  %n.addr = alloca i32, align 4
  %s = alloca float, align 4
  %i = alloca i32, align 4
  store ptr %a, ptr %a.addr, align 8, !tbaa !28
    #dbg_declare(ptr %a.addr, !65, !DIExpression(), !70)
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
    #dbg_declare(ptr %n.addr, !66, !DIExpression(), !71)
    #dbg_declare(ptr %s, !67, !DIExpression(), !72)
  store float 0.000000e+00, ptr %s, align 4, !dbg !73, !tbaa !44
    #dbg_declare(ptr %i, !68, !DIExpression(), !74)
  store i32 0, ptr %i, align 4, !dbg !75, !tbaa !8
  br label %for.cond, !dbg !76

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !77, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !79, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !80
  br i1 %cmp, label %for.body, label %for.end, !dbg !81

for.body:                                         ; preds = %for.cond
  %2 = load ptr, ptr %a.addr, align 8, !dbg !82, !tbaa !28
  %3 = load i32, ptr %i, align 4, !dbg !83, !tbaa !8
  %idxprom = sext i32 %3 to i64, !dbg !82
  %arrayidx = getelementptr inbounds float, ptr %2, i64 %idxprom, !dbg !82
  %4 = load float, ptr %arrayidx, align 4, !dbg !82, !tbaa !44
  %5 = load float, ptr %s, align 4, !dbg !84, !tbaa !44
  %add = fadd float %5, %4, !dbg !85
  store float %add, ptr %s, align 4, !dbg !86, !tbaa !44
  br label %for.inc, !dbg !87

for.inc:                                          ; preds = %for.body
  %6 = load i32, ptr %i, align 4, !dbg !88, !tbaa !8
  %inc = add nsw i32 %6, 1, !dbg !89
  store i32 %inc, ptr %i, align 4, !dbg !90, !tbaa !8
  br label %for.cond, !dbg !91, !llvm.loop !92

for.end:                                          ; preds = %for.cond
  %7 = load float, ptr %s, align 4, !dbg !95, !tbaa !44
  ret float %7, !dbg !96
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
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
!12 = distinct !DISubprogram(name: "add", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !22, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{null, !15, !18, !21}
!15 = !DIDerivedType(tag: DW_TAG_restrict_type, baseType: !16)
!16 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !17, size: 64)
!17 = !DIBasicType(name: "float", size: 32, encoding: DW_ATE_float)
!18 = !DIDerivedType(tag: DW_TAG_restrict_type, baseType: !19)
!19 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !20, size: 64)
!20 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !17)
!21 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!22 = !{!23, !24, !25, !26}
!23 = !DILocalVariable(name: "a", arg: 1, scope: !12, file: !1, line: 1, type: !15)
!24 = !DILocalVariable(name: "b", arg: 2, scope: !12, file: !1, line: 1, type: !18)
!25 = !DILocalVariable(name: "n", arg: 3, scope: !12, file: !1, line: 1, type: !21)
!26 = !DILocalVariable(name: "i", scope: !27, file: !1, line: 2, type: !21)
!27 = distinct !DILexicalBlock(scope: !12, file: !1, line: 2, column: 3)
!28 = !{!29, !29, i64 0}
!29 = !{!"p1 float", !30, i64 0}
!30 = !{!"any pointer", !10, i64 0}
!31 = !DILocation(line: 1, column: 26, scope: !12)
!32 = !DILocation(line: 1, column: 51, scope: !12)
!33 = !DILocation(line: 1, column: 58, scope: !12)
!34 = !DILocation(line: 2, column: 12, scope: !27)
!35 = !DILocation(line: 2, column: 12, scope: !27, atomGroup: 1, atomRank: 1)
!36 = !DILocation(line: 2, column: 8, scope: !27)
!37 = !DILocation(line: 2, column: 19, scope: !38)
!38 = distinct !DILexicalBlock(scope: !27, file: !1, line: 2, column: 3)
!39 = !DILocation(line: 2, column: 23, scope: !38)
!40 = !DILocation(line: 2, column: 21, scope: !38, atomGroup: 2, atomRank: 1)
!41 = !DILocation(line: 2, column: 3, scope: !27, atomGroup: 3, atomRank: 1)
!42 = !DILocation(line: 2, column: 39, scope: !38)
!43 = !DILocation(line: 2, column: 41, scope: !38)
!44 = !{!45, !45, i64 0}
!45 = !{!"float", !10, i64 0}
!46 = !DILocation(line: 2, column: 31, scope: !38)
!47 = !DILocation(line: 2, column: 33, scope: !38)
!48 = !DILocation(line: 2, column: 36, scope: !38)
!49 = !DILocation(line: 2, column: 36, scope: !38, atomGroup: 4, atomRank: 2)
!50 = !DILocation(line: 2, column: 36, scope: !38, atomGroup: 4, atomRank: 1)
!51 = !DILocation(line: 2, column: 31, scope: !38, atomGroup: 6, atomRank: 1)
!52 = !DILocation(line: 2, column: 27, scope: !38)
!53 = !DILocation(line: 2, column: 27, scope: !38, atomGroup: 5, atomRank: 2)
!54 = !DILocation(line: 2, column: 27, scope: !38, atomGroup: 5, atomRank: 1)
!55 = !DILocation(line: 2, column: 3, scope: !38)
!56 = distinct !{!56, !57, !58, !59}
!57 = !DILocation(line: 2, column: 3, scope: !27)
!58 = !DILocation(line: 2, column: 42, scope: !27)
!59 = !{!"llvm.loop.mustprogress"}
!60 = !DILocation(line: 3, column: 1, scope: !12, atomGroup: 7, atomRank: 1)
!61 = distinct !DISubprogram(name: "sum", scope: !1, file: !1, line: 4, type: !62, scopeLine: 4, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !64, keyInstructions: true)
!62 = !DISubroutineType(types: !63)
!63 = !{!17, !19, !21}
!64 = !{!65, !66, !67, !68}
!65 = !DILocalVariable(name: "a", arg: 1, scope: !61, file: !1, line: 4, type: !19)
!66 = !DILocalVariable(name: "n", arg: 2, scope: !61, file: !1, line: 4, type: !21)
!67 = !DILocalVariable(name: "s", scope: !61, file: !1, line: 5, type: !17)
!68 = !DILocalVariable(name: "i", scope: !69, file: !1, line: 6, type: !21)
!69 = distinct !DILexicalBlock(scope: !61, file: !1, line: 6, column: 3)
!70 = !DILocation(line: 4, column: 24, scope: !61)
!71 = !DILocation(line: 4, column: 31, scope: !61)
!72 = !DILocation(line: 5, column: 9, scope: !61)
!73 = !DILocation(line: 5, column: 9, scope: !61, atomGroup: 1, atomRank: 1)
!74 = !DILocation(line: 6, column: 12, scope: !69)
!75 = !DILocation(line: 6, column: 12, scope: !69, atomGroup: 2, atomRank: 1)
!76 = !DILocation(line: 6, column: 8, scope: !69)
!77 = !DILocation(line: 6, column: 19, scope: !78)
!78 = distinct !DILexicalBlock(scope: !69, file: !1, line: 6, column: 3)
!79 = !DILocation(line: 6, column: 23, scope: !78)
!80 = !DILocation(line: 6, column: 21, scope: !78, atomGroup: 3, atomRank: 1)
!81 = !DILocation(line: 6, column: 3, scope: !69, atomGroup: 4, atomRank: 1)
!82 = !DILocation(line: 6, column: 36, scope: !78)
!83 = !DILocation(line: 6, column: 38, scope: !78)
!84 = !DILocation(line: 6, column: 33, scope: !78)
!85 = !DILocation(line: 6, column: 33, scope: !78, atomGroup: 5, atomRank: 2)
!86 = !DILocation(line: 6, column: 33, scope: !78, atomGroup: 5, atomRank: 1)
!87 = !DILocation(line: 6, column: 31, scope: !78, atomGroup: 7, atomRank: 1)
!88 = !DILocation(line: 6, column: 27, scope: !78)
!89 = !DILocation(line: 6, column: 27, scope: !78, atomGroup: 6, atomRank: 2)
!90 = !DILocation(line: 6, column: 27, scope: !78, atomGroup: 6, atomRank: 1)
!91 = !DILocation(line: 6, column: 3, scope: !78)
!92 = distinct !{!92, !93, !94, !59}
!93 = !DILocation(line: 6, column: 3, scope: !69)
!94 = !DILocation(line: 6, column: 39, scope: !69)
!95 = !DILocation(line: 7, column: 10, scope: !61, atomGroup: 8, atomRank: 2)
!96 = !DILocation(line: 7, column: 3, scope: !61, atomGroup: 8, atomRank: 1)
