; ModuleID = 'regalloc.c'
source_filename = "regalloc.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: nounwind uwtable
define dso_local i32 @f(ptr noundef %p) #0 !dbg !12 {
entry:
  %p.addr = alloca ptr, align 8
  %a = alloca i32, align 4
  %b = alloca i32, align 4
  %c = alloca i32, align 4
  %d = alloca i32, align 4
  %e = alloca i32, align 4
  %h = alloca i32, align 4
  %i = alloca i32, align 4
  %j = alloca i32, align 4
  %r = alloca i32, align 4
  store ptr %p, ptr %p.addr, align 8, !tbaa !28
    #dbg_declare(ptr %p.addr, !18, !DIExpression(), !31)
    #dbg_declare(ptr %a, !19, !DIExpression(), !32)
  %0 = load ptr, ptr %p.addr, align 8, !dbg !33, !tbaa !28
  %arrayidx = getelementptr inbounds i32, ptr %0, i64 0, !dbg !33
  %1 = load i32, ptr %arrayidx, align 4, !dbg !34, !tbaa !8
  store i32 %1, ptr %a, align 4, !dbg !35, !tbaa !8
    #dbg_declare(ptr %b, !20, !DIExpression(), !36)
  %2 = load ptr, ptr %p.addr, align 8, !dbg !37, !tbaa !28
  %arrayidx1 = getelementptr inbounds i32, ptr %2, i64 1, !dbg !37
  %3 = load i32, ptr %arrayidx1, align 4, !dbg !38, !tbaa !8
  store i32 %3, ptr %b, align 4, !dbg !39, !tbaa !8
    #dbg_declare(ptr %c, !21, !DIExpression(), !40)
  %4 = load ptr, ptr %p.addr, align 8, !dbg !41, !tbaa !28
  %arrayidx2 = getelementptr inbounds i32, ptr %4, i64 2, !dbg !41
  %5 = load i32, ptr %arrayidx2, align 4, !dbg !42, !tbaa !8
  store i32 %5, ptr %c, align 4, !dbg !43, !tbaa !8
    #dbg_declare(ptr %d, !22, !DIExpression(), !44)
  %6 = load ptr, ptr %p.addr, align 8, !dbg !45, !tbaa !28
  %arrayidx3 = getelementptr inbounds i32, ptr %6, i64 3, !dbg !45
  %7 = load i32, ptr %arrayidx3, align 4, !dbg !46, !tbaa !8
  store i32 %7, ptr %d, align 4, !dbg !47, !tbaa !8
    #dbg_declare(ptr %e, !23, !DIExpression(), !48)
  %8 = load ptr, ptr %p.addr, align 8, !dbg !49, !tbaa !28
  %arrayidx4 = getelementptr inbounds i32, ptr %8, i64 4, !dbg !49
  %9 = load i32, ptr %arrayidx4, align 4, !dbg !50, !tbaa !8
  store i32 %9, ptr %e, align 4, !dbg !51, !tbaa !8
    #dbg_declare(ptr %h, !24, !DIExpression(), !52)
  %10 = load ptr, ptr %p.addr, align 8, !dbg !53, !tbaa !28
  %arrayidx5 = getelementptr inbounds i32, ptr %10, i64 5, !dbg !53
  %11 = load i32, ptr %arrayidx5, align 4, !dbg !54, !tbaa !8
  store i32 %11, ptr %h, align 4, !dbg !55, !tbaa !8
    #dbg_declare(ptr %i, !25, !DIExpression(), !56)
  %12 = load ptr, ptr %p.addr, align 8, !dbg !57, !tbaa !28
  %arrayidx6 = getelementptr inbounds i32, ptr %12, i64 6, !dbg !57
  %13 = load i32, ptr %arrayidx6, align 4, !dbg !58, !tbaa !8
  store i32 %13, ptr %i, align 4, !dbg !59, !tbaa !8
    #dbg_declare(ptr %j, !26, !DIExpression(), !60)
  %14 = load ptr, ptr %p.addr, align 8, !dbg !61, !tbaa !28
  %arrayidx7 = getelementptr inbounds i32, ptr %14, i64 7, !dbg !61
  %15 = load i32, ptr %arrayidx7, align 4, !dbg !62, !tbaa !8
  store i32 %15, ptr %j, align 4, !dbg !63, !tbaa !8
    #dbg_declare(ptr %r, !27, !DIExpression(), !64)
  %16 = load i32, ptr %a, align 4, !dbg !65, !tbaa !8
  %call = call i32 @g(i32 noundef %16), !dbg !66
  store i32 %call, ptr %r, align 4, !dbg !67, !tbaa !8
  %17 = load i32, ptr %r, align 4, !dbg !68, !tbaa !8
  %18 = load i32, ptr %a, align 4, !dbg !69, !tbaa !8
  %xor = xor i32 %17, %18, !dbg !70
  %19 = load i32, ptr %b, align 4, !dbg !71, !tbaa !8
  %add = add nsw i32 %xor, %19, !dbg !72
  %20 = load i32, ptr %c, align 4, !dbg !73, !tbaa !8
  %xor8 = xor i32 %add, %20, !dbg !74
  %21 = load i32, ptr %d, align 4, !dbg !75, !tbaa !8
  %add9 = add nsw i32 %xor8, %21, !dbg !76
  %22 = load i32, ptr %e, align 4, !dbg !77, !tbaa !8
  %xor10 = xor i32 %add9, %22, !dbg !78
  %23 = load i32, ptr %h, align 4, !dbg !79, !tbaa !8
  %add11 = add nsw i32 %xor10, %23, !dbg !80
  %24 = load i32, ptr %i, align 4, !dbg !81, !tbaa !8
  %xor12 = xor i32 %add11, %24, !dbg !82
  %25 = load i32, ptr %j, align 4, !dbg !83, !tbaa !8
  %add13 = add nsw i32 %xor12, %25, !dbg !84
  ret i32 %add13, !dbg !85
}

declare !dbg !86 i32 @g(i32 noundef) #1

attributes #0 = { nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3, !4, !5, !6, !7}
!llvm.errno.tbaa = !{!8}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, isOptimized: true, runtimeVersion: 0, emissionKind: FullDebug, splitDebugInlining: false, nameTableKind: None)
!1 = !DIFile(filename: "regalloc.c", directory: ".", checksumkind: CSK_MD5, checksum: "f5084f3ae377a19d5e72efc22b07797c")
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
!12 = distinct !DISubprogram(name: "f", scope: !1, file: !1, line: 2, type: !13, scopeLine: 2, flags: DIFlagPrototyped | DIFlagAllCallsDescribed, spFlags: DISPFlagDefinition | DISPFlagOptimized, unit: !0, retainedNodes: !17, keyInstructions: true)
!13 = !DISubroutineType(types: !14)
!14 = !{!15, !16}
!15 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!16 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !15, size: 64)
!17 = !{!18, !19, !20, !21, !22, !23, !24, !25, !26, !27}
!18 = !DILocalVariable(name: "p", arg: 1, scope: !12, file: !1, line: 2, type: !16)
!19 = !DILocalVariable(name: "a", scope: !12, file: !1, line: 3, type: !15)
!20 = !DILocalVariable(name: "b", scope: !12, file: !1, line: 3, type: !15)
!21 = !DILocalVariable(name: "c", scope: !12, file: !1, line: 3, type: !15)
!22 = !DILocalVariable(name: "d", scope: !12, file: !1, line: 3, type: !15)
!23 = !DILocalVariable(name: "e", scope: !12, file: !1, line: 3, type: !15)
!24 = !DILocalVariable(name: "h", scope: !12, file: !1, line: 3, type: !15)
!25 = !DILocalVariable(name: "i", scope: !12, file: !1, line: 3, type: !15)
!26 = !DILocalVariable(name: "j", scope: !12, file: !1, line: 3, type: !15)
!27 = !DILocalVariable(name: "r", scope: !12, file: !1, line: 4, type: !15)
!28 = !{!29, !29, i64 0}
!29 = !{!"p1 int", !30, i64 0}
!30 = !{!"any pointer", !10, i64 0}
!31 = !DILocation(line: 2, column: 12, scope: !12)
!32 = !DILocation(line: 3, column: 7, scope: !12)
!33 = !DILocation(line: 3, column: 9, scope: !12)
!34 = !DILocation(line: 3, column: 9, scope: !12, atomGroup: 1, atomRank: 2)
!35 = !DILocation(line: 3, column: 7, scope: !12, atomGroup: 1, atomRank: 1)
!36 = !DILocation(line: 3, column: 15, scope: !12)
!37 = !DILocation(line: 3, column: 17, scope: !12)
!38 = !DILocation(line: 3, column: 17, scope: !12, atomGroup: 2, atomRank: 2)
!39 = !DILocation(line: 3, column: 15, scope: !12, atomGroup: 2, atomRank: 1)
!40 = !DILocation(line: 3, column: 23, scope: !12)
!41 = !DILocation(line: 3, column: 25, scope: !12)
!42 = !DILocation(line: 3, column: 25, scope: !12, atomGroup: 3, atomRank: 2)
!43 = !DILocation(line: 3, column: 23, scope: !12, atomGroup: 3, atomRank: 1)
!44 = !DILocation(line: 3, column: 31, scope: !12)
!45 = !DILocation(line: 3, column: 33, scope: !12)
!46 = !DILocation(line: 3, column: 33, scope: !12, atomGroup: 4, atomRank: 2)
!47 = !DILocation(line: 3, column: 31, scope: !12, atomGroup: 4, atomRank: 1)
!48 = !DILocation(line: 3, column: 39, scope: !12)
!49 = !DILocation(line: 3, column: 41, scope: !12)
!50 = !DILocation(line: 3, column: 41, scope: !12, atomGroup: 5, atomRank: 2)
!51 = !DILocation(line: 3, column: 39, scope: !12, atomGroup: 5, atomRank: 1)
!52 = !DILocation(line: 3, column: 47, scope: !12)
!53 = !DILocation(line: 3, column: 49, scope: !12)
!54 = !DILocation(line: 3, column: 49, scope: !12, atomGroup: 6, atomRank: 2)
!55 = !DILocation(line: 3, column: 47, scope: !12, atomGroup: 6, atomRank: 1)
!56 = !DILocation(line: 3, column: 55, scope: !12)
!57 = !DILocation(line: 3, column: 57, scope: !12)
!58 = !DILocation(line: 3, column: 57, scope: !12, atomGroup: 7, atomRank: 2)
!59 = !DILocation(line: 3, column: 55, scope: !12, atomGroup: 7, atomRank: 1)
!60 = !DILocation(line: 3, column: 63, scope: !12)
!61 = !DILocation(line: 3, column: 65, scope: !12)
!62 = !DILocation(line: 3, column: 65, scope: !12, atomGroup: 8, atomRank: 2)
!63 = !DILocation(line: 3, column: 63, scope: !12, atomGroup: 8, atomRank: 1)
!64 = !DILocation(line: 4, column: 7, scope: !12)
!65 = !DILocation(line: 4, column: 13, scope: !12)
!66 = !DILocation(line: 4, column: 11, scope: !12, atomGroup: 9, atomRank: 2)
!67 = !DILocation(line: 4, column: 7, scope: !12, atomGroup: 9, atomRank: 1)
!68 = !DILocation(line: 5, column: 17, scope: !12)
!69 = !DILocation(line: 5, column: 19, scope: !12)
!70 = !DILocation(line: 5, column: 18, scope: !12)
!71 = !DILocation(line: 5, column: 22, scope: !12)
!72 = !DILocation(line: 5, column: 21, scope: !12)
!73 = !DILocation(line: 5, column: 25, scope: !12)
!74 = !DILocation(line: 5, column: 24, scope: !12)
!75 = !DILocation(line: 5, column: 28, scope: !12)
!76 = !DILocation(line: 5, column: 27, scope: !12)
!77 = !DILocation(line: 5, column: 31, scope: !12)
!78 = !DILocation(line: 5, column: 30, scope: !12)
!79 = !DILocation(line: 5, column: 34, scope: !12)
!80 = !DILocation(line: 5, column: 33, scope: !12)
!81 = !DILocation(line: 5, column: 37, scope: !12)
!82 = !DILocation(line: 5, column: 36, scope: !12)
!83 = !DILocation(line: 5, column: 40, scope: !12)
!84 = !DILocation(line: 5, column: 39, scope: !12, atomGroup: 10, atomRank: 2)
!85 = !DILocation(line: 5, column: 3, scope: !12, atomGroup: 10, atomRank: 1)
!86 = !DISubprogram(name: "g", scope: !1, file: !1, line: 1, type: !87, flags: DIFlagPrototyped, spFlags: DISPFlagOptimized)
!87 = !DISubroutineType(types: !88)
!88 = !{!15, !15}
