; require<profile-summary>,inline: the counts in @callee go down, though the step is @caller's.
target triple = "x86_64-unknown-linux-gnu"

declare void @usual()
declare void @rare()

define void @callee(i1 %c) !prof !0 {
  call void @usual(), !prof !1
  br i1 %c, label %cold, label %done, !prof !2
cold:
  call void @rare()
  br label %done
done:
  ret void
}

define void @caller(i1 %c) !prof !3 {
  call void @callee(i1 %c), !prof !4
  ret void
}

!llvm.module.flags = !{!5}
!0 = !{!"function_entry_count", i64 1000}
!1 = !{!"branch_weights", i32 1000}
!2 = !{!"branch_weights", i32 1, i32 999}
!3 = !{!"function_entry_count", i64 400}
!4 = !{!"branch_weights", i32 400}
!5 = !{i32 1, !"ProfileSummary", !6}
!6 = !{!7, !8, !9, !10, !11, !12, !13, !14}
!7 = !{!"ProfileFormat", !"SampleProfile"}
!8 = !{!"TotalCount", i64 10000}
!9 = !{!"MaxCount", i64 1000}
!10 = !{!"MaxInternalCount", i64 1000}
!11 = !{!"MaxFunctionCount", i64 1000}
!12 = !{!"NumCounts", i64 3}
!13 = !{!"NumFunctions", i64 2}
!14 = !{!"DetailedSummary", !15}
!15 = !{!16, !17}
!16 = !{i32 990000, i64 100, i32 2}
!17 = !{i32 999999, i64 1, i32 3}
