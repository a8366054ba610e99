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
  store ptr %a, ptr %a.addr, align 8, !tbaa !23
    #dbg_declare(ptr %a.addr, !19, !DIExpression(), !26)
    #dbg_declare(ptr %s, !20, !DIExpression(), !27)
  store i32 0, ptr %s, align 4, !dbg !28, !tbaa !8
    #dbg_declare(ptr %i, !21, !DIExpression(), !29)
  store i32 0, ptr %i, align 4, !dbg !30, !tbaa !8
  br label %for.cond, !dbg !31

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !32, !tbaa !8
  %cmp = icmp slt i32 %0, 4, !dbg !34
  br i1 %cmp, label %for.body, label %for.end, !dbg !35

for.body:                                         ; preds = %for.cond
  %1 = load ptr, ptr %a.addr, align 8, !dbg !36, !tbaa !23
  %2 = load i32, ptr %i, align 4, !dbg !37, !tbaa !8
  %idxprom = sext i32 %2 to i64, !dbg !36
  %arrayidx = getelementptr inbounds i32, ptr %1, i64 %idxprom, !dbg !36
  %3 = load i32, ptr %arrayidx, align 4, !dbg !36, !tbaa !8
  %4 = load i32, ptr %s, align 4, !dbg !38, !tbaa !8
  %add = add nsw i32 %4, %3, !dbg !39
  store i32 %add, ptr %s, align 4, !dbg !40, !tbaa !8
  br label %for.inc, !dbg !41

for.inc:                                          ; preds = %for.body
  %5 = load i32, ptr %i, align 4, !dbg !42, !tbaa !8
  %inc = add nsw i32 %5, 1, !dbg !43
  store i32 %inc, ptr %i, align 4, !dbg !44, !tbaa !8
  br label %for.cond, !dbg !45, !llvm.loop !46

for.end:                                          ; preds = %for.cond
  %6 = load i32, ptr %s, align 4, !dbg !50, !tbaa !8
  ret i32 %6, !dbg !51
}

; Function Attrs: nounwind uwtable
define dso_local i32 @many(ptr noundef %a, i32 noundef %n) #0 !dbg !52 {
entry:
  %a.addr = alloca ptr, align 8
  %n.addr = alloca i32, align 4
  %s = alloca i32, align 4
  %i = alloca i32, align 4
  store ptr %a, ptr %a.addr, align 8, !tbaa !23
    #dbg_declare(ptr %a.addr, !56, !DIExpression(), !61)
  store i32 %n, ptr %n.addr, align 4, !tbaa !8
    #dbg_declare(ptr %n.addr, !57, !DIExpression(), !62)
    #dbg_declare(ptr %s, !58, !DIExpression(), !63)
  store i32 0, ptr %s, align 4, !dbg !64, !tbaa !8
    #dbg_declare(ptr %i, !59, !DIExpression(), !65)
  store i32 0, ptr %i, align 4, !dbg !66, !tbaa !8
  br label %for.cond, !dbg !67

for.cond:                                         ; preds = %for.inc, %entry
  %0 = load i32, ptr %i, align 4, !dbg !68, !tbaa !8
  %1 = load i32, ptr %n.addr, align 4, !dbg !70, !tbaa !8
  %cmp = icmp slt i32 %0, %1, !dbg !71
  br i1 %cmp, label %for.body, label %for.end, !dbg !72

for.body:                                         ; preds = %for.cond
  %2 = load ptr, ptr %a.addr, align 8, !dbg !73, !tbaa !23
  %3 = load i32, ptr %i, align 4, !dbg !74, !tbaa !8
  %idxprom = sext i32 %3 to i64, !dbg !73
  %arrayidx = getelementptr inbounds i32, ptr %2, i64 %idxprom, !dbg !73
  %4 = load i32, ptr %arrayidx, align 4, !dbg !73, !tbaa !8
  %5 = load i32, ptr %s, align 4, !dbg !75, !tbaa !8
  %add = add nsw i32 %5, %4, !dbg !76
  store i32 %add, ptr %s, align 4, !dbg !77, !tbaa !8
  br label %for.inc, !dbg !78

for.inc:                                          ; preds = %for.body
  %6 = load i32, ptr %i, align 4, !dbg !79, !tbaa !8
  %inc = add nsw i32 %6, 1, !dbg !80
  store i32 %inc, ptr %i, align 4, !dbg !81, !tbaa !8
  br label %for.cond, !dbg !82, !llvm.loop !83

for.end:                                          ; preds = %for.cond
  %7 = load i32, ptr %s, align 4, !dbg !86, !tbaa !8
  ret i32 %7, !dbg !87
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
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
!12 = distinct !DISubprogram(name: "four", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !18, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{!15, !16}
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!16 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !17, size: 64)
!17 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !15)
!18 = !{!19, !20, !21}
!19 = !DILocalVariable(name: "a", arg: 1, scope: !12, file: !1, line: 1, type: !16)
!20 = !DILocalVariable(name: "s", scope: !12, file: !1, line: 2, type: !15)
!21 = !DILocalVariable(name: "i", scope: !22, file: !1, line: 3, type: !15)
!22 = distinct !DILexicalBlock(scope: !12, file: !1, line: 3, column: 3)
!23 = !{!24, !24, i64 0}
!24 = !{!"p1 int", !25, i64 0}
!25 = !{!"any pointer", !10, i64 0}
!26 = !DILocation(line: 1, column: 21, scope: !12)
!27 = !DILocation(line: 2, column: 7, scope: !12)
!28 = !DILocation(line: 2, column: 7, scope: !12, atomGroup: 1, atomRank: 1)
!29 = !DILocation(line: 3, column: 12, scope: !22)
!30 = !DILocation(line: 3, column: 12, scope: !22, atomGroup: 2, atomRank: 1)
!31 = !DILocation(line: 3, column: 8, scope: !22)
!32 = !DILocation(line: 3, column: 19, scope: !33)
!33 = distinct !DILexicalBlock(scope: !22, file: !1, line: 3, column: 3)
!34 = !DILocation(line: 3, column: 21, scope: !33, atomGroup: 3, atomRank: 1)
!35 = !DILocation(line: 3, column: 3, scope: !22, atomGroup: 4, atomRank: 1)
!36 = !DILocation(line: 3, column: 36, scope: !33)
!37 = !DILocation(line: 3, column: 38, scope: !33)
!38 = !DILocation(line: 3, column: 33, scope: !33)
!39 = !DILocation(line: 3, column: 33, scope: !33, atomGroup: 5, atomRank: 2)
!40 = !DILocation(line: 3, column: 33, scope: !33, atomGroup: 5, atomRank: 1)
!41 = !DILocation(line: 3, column: 31, scope: !33, atomGroup: 7, atomRank: 1)
!42 = !DILocation(line: 3, column: 27, scope: !33)
!43 = !DILocation(line: 3, column: 27, scope: !33, atomGroup: 6, atomRank: 2)
!44 = !DILocation(line: 3, column: 27, scope: !33, atomGroup: 6, atomRank: 1)
!45 = !DILocation(line: 3, column: 3, scope: !33)
!46 = distinct !{!46, !47, !48, !49}
!47 = !DILocation(line: 3, column: 3, scope: !22)
!48 = !DILocation(line: 3, column: 39, scope: !22)
!49 = !{!"llvm.loop.mustprogress"}
!50 = !DILocation(line: 4, column: 10, scope: !12, atomGroup: 8, atomRank: 2)
!51 = !DILocation(line: 4, column: 3, scope: !12, atomGroup: 8, atomRank: 1)
!52 = distinct !DISubprogram(name: "many", scope: !1, file: !1, line: 6, type: !53, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !55, keyInstructions: true)
!53 = !DISubroutineType(types: !54)
!54 = !{!15, !16, !15}
!55 = !{!56, !57, !58, !59}
!56 = !DILocalVariable(name: "a", arg: 1, scope: !52, file: !1, line: 6, type: !16)
!57 = !DILocalVariable(name: "n", arg: 2, scope: !52, file: !1, line: 6, type: !15)
!58 = !DILocalVariable(name: "s", scope: !52, file: !1, line: 7, type: !15)
!59 = !DILocalVariable(name: "i", scope: !60, file: !1, line: 8, type: !15)
!60 = distinct !DILexicalBlock(scope: !52, file: !1, line: 8, column: 3)
!61 = !DILocation(line: 6, column: 21, scope: !52)
!62 = !DILocation(line: 6, column: 28, scope: !52)
!63 = !DILocation(line: 7, column: 7, scope: !52)
!64 = !DILocation(line: 7, column: 7, scope: !52, atomGroup: 1, atomRank: 1)
!65 = !DILocation(line: 8, column: 12, scope: !60)
!66 = !DILocation(line: 8, column: 12, scope: !60, atomGroup: 2, atomRank: 1)
!67 = !DILocation(line: 8, column: 8, scope: !60)
!68 = !DILocation(line: 8, column: 19, scope: !69)
!69 = distinct !DILexicalBlock(scope: !60, file: !1, line: 8, column: 3)
!70 = !DILocation(line: 8, column: 23, scope: !69)
!71 = !DILocation(line: 8, column: 21, scope: !69, atomGroup: 3, atomRank: 1)
!72 = !DILocation(line: 8, column: 3, scope: !60, atomGroup: 4, atomRank: 1)
!73 = !DILocation(line: 8, column: 36, scope: !69)
!74 = !DILocation(line: 8, column: 38, scope: !69)
!75 = !DILocation(line: 8, column: 33, scope: !69)
!76 = !DILocation(line: 8, column: 33, scope: !69, atomGroup: 5, atomRank: 2)
!77 = !DILocation(line: 8, column: 33, scope: !69, atomGroup: 5, atomRank: 1)
!78 = !DILocation(line: 8, column: 31, scope: !69, atomGroup: 7, atomRank: 1)
!79 = !DILocation(line: 8, column: 27, scope: !69)
!80 = !DILocation(line: 8, column: 27, scope: !69, atomGroup: 6, atomRank: 2)
!81 = !DILocation(line: 8, column: 27, scope: !69, atomGroup: 6, atomRank: 1)
!82 = !DILocation(line: 8, column: 3, scope: !69)
!83 = distinct !{!83, !84, !85, !49}
!84 = !DILocation(line: 8, column: 3, scope: !60)
!85 = !DILocation(line: 8, column: 39, scope: !60)
!86 = !DILocation(line: 9, column: 10, scope: !52, atomGroup: 8, atomRank: 2)
!87 = !DILocation(line: 9, column: 3, scope: !52, atomGroup: 8, atomRank: 1)
