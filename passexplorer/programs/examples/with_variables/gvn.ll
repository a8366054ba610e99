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
    #dbg_declare(ptr %a.addr, !17, !DIExpression(), !21)
  store i32 %b, ptr %b.addr, align 4, !tbaa !8
    #dbg_declare(ptr %b.addr, !18, !DIExpression(), !22)
  store i32 %c, ptr %c.addr, align 4, !tbaa !8
    #dbg_declare(ptr %c.addr, !19, !DIExpression(), !23)
    #dbg_declare(ptr %x, !20, !DIExpression(), !24)
  %0 = load i32, ptr %a.addr, align 4, !dbg !25, !tbaa !8
  %1 = load i32, ptr %b.addr, align 4, !dbg !26, !tbaa !8
  %mul = mul nsw i32 %0, %1, !dbg !27
  store i32 %mul, ptr %x, align 4, !dbg !28, !tbaa !8
  %2 = load i32, ptr %c.addr, align 4, !dbg !29, !tbaa !8
  %tobool = icmp ne i32 %2, 0, !dbg !31
  br i1 %tobool, label %if.then, label %if.end, !dbg !32

if.then:                                          ; preds = %entry
  %3 = load i32, ptr %x, align 4, !dbg !33, !tbaa !8
  %4 = load i32, ptr %b.addr, align 4, !dbg !34, !tbaa !8
  %5 = load i32, ptr %a.addr, align 4, !dbg !35, !tbaa !8
  %mul1 = mul nsw i32 %4, %5, !dbg !36
  %add = add nsw i32 %3, %mul1, !dbg !37
  store i32 %add, ptr %retval, align 4, !dbg !38
  br label %return, !dbg !38

if.end:                                           ; preds = %entry
  %6 = load i32, ptr %x, align 4, !dbg !39, !tbaa !8
  store i32 %6, ptr %retval, align 4, !dbg !40
  br label %return, !dbg !40

return:                                           ; preds = %if.end, %if.then
  %7 = load i32, ptr %retval, align 4, !dbg !41
  ret i32 %7, !dbg !42
}

; Function Attrs: nounwind uwtable
define dso_local i32 @pre(ptr noundef %p, i32 noundef %c) #0 !dbg !43 {
entry:
  %p.addr = alloca ptr, align 8
  %c.addr = alloca i32, align 4
  %x = alloca i32, align 4
  store ptr %p, ptr %p.addr, align 8, !tbaa !51
    #dbg_declare(ptr %p.addr, !48, !DIExpression(), !54)
  store i32 %c, ptr %c.addr, align 4, !tbaa !8
    #dbg_declare(ptr %c.addr, !49, !DIExpression(), !55)
    #dbg_declare(ptr %x, !50, !DIExpression(), !56)
  store i32 0, ptr %x, align 4, !dbg !57, !tbaa !8
  %0 = load i32, ptr %c.addr, align 4, !dbg !58, !tbaa !8
  %tobool = icmp ne i32 %0, 0, !dbg !60
  br i1 %tobool, label %if.then, label %if.end, !dbg !61

if.then:                                          ; preds = %entry
  %1 = load ptr, ptr %p.addr, align 8, !dbg !62, !tbaa !51
  %2 = load i32, ptr %1, align 4, !dbg !63, !tbaa !8
  store i32 %2, ptr %x, align 4, !dbg !64, !tbaa !8
  br label %if.end, !dbg !65

if.end:                                           ; preds = %if.then, %entry
  %3 = load i32, ptr %x, align 4, !dbg !66, !tbaa !8
  %4 = load ptr, ptr %p.addr, align 8, !dbg !67, !tbaa !51
  %5 = load i32, ptr %4, align 4, !dbg !68, !tbaa !8
  %add = add nsw i32 %3, %5, !dbg !69
  ret i32 %add, !dbg !70
}

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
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
!12 = distinct !DISubprogram(name: "full", scope: !1, file: !1, line: 1, type: !13, scopeLine: 1, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !16, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{!15, !15, !15, !15}
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!16 = !{!17, !18, !19, !20}
!17 = !DILocalVariable(name: "a", arg: 1, scope: !12, file: !1, line: 1, type: !15)
!18 = !DILocalVariable(name: "b", arg: 2, scope: !12, file: !1, line: 1, type: !15)
!19 = !DILocalVariable(name: "c", arg: 3, scope: !12, file: !1, line: 1, type: !15)
!20 = !DILocalVariable(name: "x", scope: !12, file: !1, line: 2, type: !15)
!21 = !DILocation(line: 1, column: 14, scope: !12)
!22 = !DILocation(line: 1, column: 21, scope: !12)
!23 = !DILocation(line: 1, column: 28, scope: !12)
!24 = !DILocation(line: 2, column: 7, scope: !12)
!25 = !DILocation(line: 2, column: 11, scope: !12)
!26 = !DILocation(line: 2, column: 15, scope: !12)
!27 = !DILocation(line: 2, column: 13, scope: !12, atomGroup: 1, atomRank: 2)
!28 = !DILocation(line: 2, column: 7, scope: !12, atomGroup: 1, atomRank: 1)
!29 = !DILocation(line: 3, column: 7, scope: !30)
!30 = distinct !DILexicalBlock(scope: !12, file: !1, line: 3, column: 7)
!31 = !DILocation(line: 3, column: 7, scope: !30, atomGroup: 2, atomRank: 2)
!32 = !DILocation(line: 3, column: 7, scope: !30, atomGroup: 2, atomRank: 1)
!33 = !DILocation(line: 3, column: 17, scope: !30)
!34 = !DILocation(line: 3, column: 21, scope: !30)
!35 = !DILocation(line: 3, column: 25, scope: !30)
!36 = !DILocation(line: 3, column: 23, scope: !30)
!37 = !DILocation(line: 3, column: 19, scope: !30, atomGroup: 3, atomRank: 2)
!38 = !DILocation(line: 3, column: 10, scope: !30, atomGroup: 3, atomRank: 1)
!39 = !DILocation(line: 4, column: 10, scope: !12, atomGroup: 4, atomRank: 2)
!40 = !DILocation(line: 4, column: 3, scope: !12, atomGroup: 4, atomRank: 1)
!41 = !DILocation(line: 5, column: 1, scope: !12, atomGroup: 5, atomRank: 2)
!42 = !DILocation(line: 5, column: 1, scope: !12, atomGroup: 5, atomRank: 1)
!43 = distinct !DISubprogram(name: "pre", scope: !1, file: !1, line: 6, type: !44, scopeLine: 6, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !47, keyInstructions: true)
!44 = !DISubroutineType(types: !45)
!45 = !{!15, !46, !15}
!46 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !15, size: 64)
!47 = !{!48, !49, !50}
!48 = !DILocalVariable(name: "p", arg: 1, scope: !43, file: !1, line: 6, type: !46)
!49 = !DILocalVariable(name: "c", arg: 2, scope: !43, file: !1, line: 6, type: !15)
!50 = !DILocalVariable(name: "x", scope: !43, file: !1, line: 7, type: !15)
!51 = !{!52, !52, i64 0}
!52 = !{!"p1 int", !53, i64 0}
!53 = !{!"any pointer", !10, i64 0}
!54 = !DILocation(line: 6, column: 14, scope: !43)
!55 = !DILocation(line: 6, column: 21, scope: !43)
!56 = !DILocation(line: 7, column: 7, scope: !43)
!57 = !DILocation(line: 7, column: 7, scope: !43, atomGroup: 1, atomRank: 1)
!58 = !DILocation(line: 8, column: 7, scope: !59)
!59 = distinct !DILexicalBlock(scope: !43, file: !1, line: 8, column: 7)
!60 = !DILocation(line: 8, column: 7, scope: !59, atomGroup: 2, atomRank: 2)
!61 = !DILocation(line: 8, column: 7, scope: !59, atomGroup: 2, atomRank: 1)
!62 = !DILocation(line: 8, column: 15, scope: !59)
!63 = !DILocation(line: 8, column: 14, scope: !59, atomGroup: 3, atomRank: 2)
!64 = !DILocation(line: 8, column: 12, scope: !59, atomGroup: 3, atomRank: 1)
!65 = !DILocation(line: 8, column: 10, scope: !59)
!66 = !DILocation(line: 9, column: 10, scope: !43)
!67 = !DILocation(line: 9, column: 15, scope: !43)
!68 = !DILocation(line: 9, column: 14, scope: !43)
!69 = !DILocation(line: 9, column: 12, scope: !43, atomGroup: 4, atomRank: 2)
!70 = !DILocation(line: 9, column: 3, scope: !43, atomGroup: 4, atomRank: 1)
