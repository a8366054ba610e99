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
  store ptr %a, ptr %a.addr, align 8, !tbaa !24
    #dbg_declare(ptr %a.addr, !18, !DIExpression(), !27)
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
    #dbg_declare(ptr %n.addr, !19, !DIExpression(), !28)
  store i32 %x, ptr %x.addr, align 4, !tbaa !8
    #dbg_declare(ptr %x.addr, !20, !DIExpression(), !29)
  store i32 %y, ptr %y.addr, align 4, !tbaa !8
    #dbg_declare(ptr %y.addr, !21, !DIExpression(), !30)
    #dbg_declare(ptr %i, !22, !DIExpression(), !31)
  store i32 0, ptr %i, align 4, !dbg !32, !tbaa !8
  br label %for.cond, !dbg !33

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !34, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !36, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !37
  br i1 %cmp, label %for.body, label %for.end, !dbg !38

for.body:                                         ; preds = %for.cond
  %2 = load i32, ptr %x.addr, align 4, !dbg !39, !tbaa !8
  %3 = load i32, ptr %y.addr, align 4, !dbg !40, !tbaa !8
  %mul = mul nsw i32 %2, %3, !dbg !41
  %4 = load ptr, ptr %a.addr, align 8, !dbg !42, !tbaa !24
  %5 = load i32, ptr %i, align 4, !dbg !43, !tbaa !8
  %idxprom = sext i32 %5 to i64, !dbg !42
  %arrayidx = getelementptr inbounds i32, ptr %4, i64 %idxprom, !dbg !42
  store i32 %mul, ptr %arrayidx, align 4, !dbg !44, !tbaa !8
  br label %for.inc, !dbg !45

for.inc:                                          ; preds = %for.body
  %6 = load i32, ptr %i, align 4, !dbg !46, !tbaa !8
  %inc = add nsw i32 %6, 1, !dbg !47
  store i32 %inc, ptr %i, align 4, !dbg !48, !tbaa !8
  br label %for.cond, !dbg !49, !llvm.loop !50

for.end:                                          ; preds = %for.cond
  ret void, !dbg !54
}

; Function Attrs: nounwind uwtable
define dso_local void @promote(ptr noalias noundef %sum, ptr noalias noundef %a, i32 noundef %n) #0 !dbg !55 {
entry:
  %sum.addr = alloca ptr, align 8
  %a.addr = alloca ptr, align 8
  %n.addr = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %sum, ptr %sum.addr, align 8, !tbaa !24
    #dbg_declare(ptr %sum.addr, !63, !DIExpression(), !68)
  store ptr %a, ptr %a.addr, align 8, !tbaa !24
    #dbg_declare(ptr %a.addr, !64, !DIExpression(), !69)
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
    #dbg_declare(ptr %n.addr, !65, !DIExpression(), !70)
    #dbg_declare(ptr %i, !66, !DIExpression(), !71)
  store i32 0, ptr %i, align 4, !dbg !72, !tbaa !8
  br label %for.cond, !dbg !73

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !74, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !76, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !77
  br i1 %cmp, label %for.body, label %for.end, !dbg !78

for.body:                                         ; preds = %for.cond
  %2 = load ptr, ptr %a.addr, align 8, !dbg !79, !tbaa !24
  %3 = load i32, ptr %i, align 4, !dbg !80, !tbaa !8
  %idxprom = sext i32 %3 to i64, !dbg !79
  %arrayidx = getelementptr inbounds i32, ptr %2, i64 %idxprom, !dbg !79
  %4 = load i32, ptr %arrayidx, align 4, !dbg !79, !tbaa !8
  %5 = load ptr, ptr %sum.addr, align 8, !dbg !81, !tbaa !24
  %6 = load i32, ptr %5, align 4, !dbg !82, !tbaa !8
  %add = add nsw i32 %6, %4, !dbg !83
  store i32 %add, ptr %5, align 4, !dbg !84, !tbaa !8
  br label %for.inc, !dbg !85

for.inc:                                          ; preds = %for.body
  %7 = load i32, ptr %i, align 4, !dbg !86, !tbaa !8
  %inc = add nsw i32 %7, 1, !dbg !87
  store i32 %inc, ptr %i, align 4, !dbg !88, !tbaa !8
  br label %for.cond, !dbg !89, !llvm.loop !90

for.end:                                          ; preds = %for.cond
  ret void, !dbg !93
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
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
!12 = distinct !DISubprogram(name: "hoist", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !17, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{null, !15, !16, !16, !16}
!15 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !16, size: 64)
!16 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!17 = !{!18, !19, !20, !21, !22}
!18 = !DILocalVariable(name: "a", arg: 1, scope: !12, file: !1, line: 1, type: !15)
!19 = !DILocalVariable(name: "n", arg: 2, scope: !12, file: !1, line: 1, type: !16)
!20 = !DILocalVariable(name: "x", arg: 3, scope: !12, file: !1, line: 1, type: !16)
!21 = !DILocalVariable(name: "y", arg: 4, scope: !12, file: !1, line: 1, type: !16)
!22 = !DILocalVariable(name: "i", scope: !23, file: !1, line: 2, type: !16)
!23 = distinct !DILexicalBlock(scope: !12, file: !1, line: 2, column: 3)
!24 = !{!25, !25, i64 0}
!25 = !{!"p1 int", !26, i64 0}
!26 = !{!"any pointer", !10, i64 0}
!27 = !DILocation(line: 1, column: 17, scope: !12)
!28 = !DILocation(line: 1, column: 24, scope: !12)
!29 = !DILocation(line: 1, column: 31, scope: !12)
!30 = !DILocation(line: 1, column: 38, scope: !12)
!31 = !DILocation(line: 2, column: 12, scope: !23)
!32 = !DILocation(line: 2, column: 12, scope: !23, atomGroup: 1, atomRank: 1)
!33 = !DILocation(line: 2, column: 8, scope: !23)
!34 = !DILocation(line: 2, column: 19, scope: !35)
!35 = distinct !DILexicalBlock(scope: !23, file: !1, line: 2, column: 3)
!36 = !DILocation(line: 2, column: 23, scope: !35)
!37 = !DILocation(line: 2, column: 21, scope: !35, atomGroup: 2, atomRank: 1)
!38 = !DILocation(line: 2, column: 3, scope: !23, atomGroup: 3, atomRank: 1)
!39 = !DILocation(line: 2, column: 38, scope: !35)
!40 = !DILocation(line: 2, column: 42, scope: !35)
!41 = !DILocation(line: 2, column: 40, scope: !35, atomGroup: 4, atomRank: 2)
!42 = !DILocation(line: 2, column: 31, scope: !35)
!43 = !DILocation(line: 2, column: 33, scope: !35)
!44 = !DILocation(line: 2, column: 36, scope: !35, atomGroup: 4, atomRank: 1)
!45 = !DILocation(line: 2, column: 31, scope: !35, atomGroup: 6, atomRank: 1)
!46 = !DILocation(line: 2, column: 27, scope: !35)
!47 = !DILocation(line: 2, column: 27, scope: !35, atomGroup: 5, atomRank: 2)
!48 = !DILocation(line: 2, column: 27, scope: !35, atomGroup: 5, atomRank: 1)
!49 = !DILocation(line: 2, column: 3, scope: !35)
!50 = distinct !{!50, !51, !52, !53}
!51 = !DILocation(line: 2, column: 3, scope: !23)
!52 = !DILocation(line: 2, column: 42, scope: !23)
!53 = !{!"llvm.loop.mustprogress"}
!54 = !DILocation(line: 3, column: 1, scope: !12, atomGroup: 7, atomRank: 1)
!55 = distinct !DISubprogram(name: "promote", scope: !1, file: !1, line: 4, type: !56, scopeLine: 4, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !62, keyInstructions: true)
!56 = !DISubroutineType(types: !57)
!57 = !{null, !58, !59, !16}
!58 = !DIDerivedType(tag: DW_TAG_restrict_type, baseType: !15)
!59 = !DIDerivedType(tag: DW_TAG_restrict_type, baseType: !60)
!60 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !61, size: 64)
!61 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !16)
!62 = !{!63, !64, !65, !66}
!63 = !DILocalVariable(name: "sum", arg: 1, scope: !55, file: !1, line: 4, type: !58)
!64 = !DILocalVariable(name: "a", arg: 2, scope: !55, file: !1, line: 4, type: !59)
!65 = !DILocalVariable(name: "n", arg: 3, scope: !55, file: !1, line: 4, type: !16)
!66 = !DILocalVariable(name: "i", scope: !67, file: !1, line: 5, type: !16)
!67 = distinct !DILexicalBlock(scope: !55, file: !1, line: 5, column: 3)
!68 = !DILocation(line: 4, column: 28, scope: !55)
!69 = !DILocation(line: 4, column: 53, scope: !55)
!70 = !DILocation(line: 4, column: 60, scope: !55)
!71 = !DILocation(line: 5, column: 12, scope: !67)
!72 = !DILocation(line: 5, column: 12, scope: !67, atomGroup: 1, atomRank: 1)
!73 = !DILocation(line: 5, column: 8, scope: !67)
!74 = !DILocation(line: 5, column: 19, scope: !75)
!75 = distinct !DILexicalBlock(scope: !67, file: !1, line: 5, column: 3)
!76 = !DILocation(line: 5, column: 23, scope: !75)
!77 = !DILocation(line: 5, column: 21, scope: !75, atomGroup: 2, atomRank: 1)
!78 = !DILocation(line: 5, column: 3, scope: !67, atomGroup: 3, atomRank: 1)
!79 = !DILocation(line: 5, column: 39, scope: !75)
!80 = !DILocation(line: 5, column: 41, scope: !75)
!81 = !DILocation(line: 5, column: 32, scope: !75)
!82 = !DILocation(line: 5, column: 36, scope: !75)
!83 = !DILocation(line: 5, column: 36, scope: !75, atomGroup: 4, atomRank: 2)
!84 = !DILocation(line: 5, column: 36, scope: !75, atomGroup: 4, atomRank: 1)
!85 = !DILocation(line: 5, column: 31, scope: !75, atomGroup: 6, atomRank: 1)
!86 = !DILocation(line: 5, column: 27, scope: !75)
!87 = !DILocation(line: 5, column: 27, scope: !75, atomGroup: 5, atomRank: 2)
!88 = !DILocation(line: 5, column: 27, scope: !75, atomGroup: 5, atomRank: 1)
!89 = !DILocation(line: 5, column: 3, scope: !75)
!90 = distinct !{!90, !91, !92, !53}
!91 = !DILocation(line: 5, column: 3, scope: !67)
!92 = !DILocation(line: 5, column: 42, scope: !67)
!93 = !DILocation(line: 6, column: 1, scope: !55, atomGroup: 7, atomRank: 1)
